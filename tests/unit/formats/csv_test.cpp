#include "formats/csv.hpp"

#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

// Returns each row as "name=size".
std::string read_names_and_sizes(std::string text) {
  InputStream input("table.csv", std::move(text));
  TableReader table(input, {"job_name", "size"});
  const auto name = table.find_column("job_name"), size = table.find_column("size");
  std::string rows;
  while (table.read_row())
    rows += std::string(table.get_text(name)) + "=" + std::to_string(table.get_number(size).value_or(-1)) + " ";
  return rows;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(csv)

BOOST_AUTO_TEST_CASE(all_csv_dialects_parse_to_the_same_rows) {
  for (const char* text : {
           "job_name,size\na,1.5\nb,\n",
           "\xEF\xBB\xBFJob Name,SIZE\r\na,1.5\r\n\r\n,\r\nb,",
           "sep=;\nSizes, \"as of today\n\njob_name;size;\na;1,5;\nb;\n",
           "size\tother\tjob_name\n15e-1\tx\ta\n\t\tb\n",
           "```csv\n\"job_name\", \"size\"\n\"a\", \"1.5\"\n b ,\"\",\n```\n",
       }) {
    BOOST_TEST(read_names_and_sizes(text) == "a=1.500000 b=-1.000000 ", text);
  }
}

BOOST_AUTO_TEST_CASE(cell_with_special_characters_round_trips) {
  const std::string name = " a,\"b\"\n;c ";
  BOOST_TEST(read_names_and_sizes(format_csv_row({"job_name", "size"}) + format_csv_row({name, "2"})) ==
             name + "=2.000000 ");
}

BOOST_AUTO_TEST_CASE(formula_is_escaped_but_negative_number_is_not) {
  BOOST_TEST(format_csv_row({"=1+2", "-3"}) == "\"'=1+2\",-3\n");
}

BOOST_AUTO_TEST_CASE(parse_errors_include_file_and_line) {
  const auto get_parse_error = [](const std::string& text) {
    return capture_error_message([&] { read_names_and_sizes(text); });
  };
  BOOST_TEST(contains_text(get_parse_error("title\njob_name,bytes\n"), "table.csv:2: the header has no column size"));
  BOOST_TEST(contains_text(get_parse_error("job_name,size\na,1\nb,2 MB\n"),
                           "table.csv:3: size: \"2 MB\" is not a plain number"));
  BOOST_TEST(contains_text(get_parse_error("job_name,size\na,\"1,234\"\n"), "is not a plain number"));
  BOOST_TEST(
      contains_text(get_parse_error("job_name;size\na;1,5\nb;20.480\n"),
                    "table.csv:3: size: \"20.480\" has the decimal separator '.', but earlier numbers have ','"));
  BOOST_TEST(contains_text(get_parse_error("job_name,size\na,-1\n"), "is not between"));
  BOOST_TEST(contains_text(get_parse_error("job_name,size\na,b,1\n"), "table.csv:2: the row has 3 cells"));
  BOOST_TEST(contains_text(get_parse_error("job_name,size\na\n"), "the row has 1 cell,"));
  BOOST_TEST(contains_text(get_parse_error("job_name,size\n\"a,1\nb,2\n"), "table.csv:2: unterminated quoted cell"));
  BOOST_TEST(contains_text(get_parse_error("job_name,size,Size\n"), "two columns are named size"));
  BOOST_TEST(contains_text(get_parse_error("job_name,size,x\ra,1,2\r"), "bare CR"));
  BOOST_TEST(contains_text(get_parse_error(std::string(5000, ',')), "limit of 4096 columns"));
}

BOOST_AUTO_TEST_CASE(decimal_point_in_semicolon_table_requires_an_unambiguous_number) {
  BOOST_TEST(read_names_and_sizes("job_name;size\na;20.480\nb;0.125\n") == "a=20.480000 b=0.125000 ");
  BOOST_TEST(read_names_and_sizes("job_name;size\na;20,480\n") == "a=20.480000 ");
  BOOST_TEST(
      contains_text(capture_error_message([] { read_names_and_sizes("job_name;size\na;512\nb;20.480\nc;4.096\n"); }),
                    "table.csv:3: size: \"20.480\" may have a thousands separator"));
}

BOOST_AUTO_TEST_SUITE_END()

// Arrays whose task list is too long for one command-line argument.
#include <format>

#include "scheduler/squeue.hpp"
#include "support/checks.hpp"

using namespace snugjob;

namespace {

// Lists the pending tasks of --array=1-LAST_INDEX:2, and task 0 in a record of its own if `has_started_task`.
std::vector<ListedJob> list_sparse_array(int last_index, bool has_started_task) {
  SqueueReader reader("<|");
  const std::string row_end = testing::repeat_text("<|", split(reader.build_format(), ',').size() - 5) + "|<\n";
  for (int index = 1; index <= last_index; index += 2)
    reader.feed(std::format("12_{0}<|12<|{0}<|<|PENDING<|{1}", index, row_end));
  if (has_started_task) reader.feed("12_0<|13<|0<|<|RUNNING<|" + row_end);
  return reader.finish();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(sparse_array)

BOOST_AUTO_TEST_CASE(long_task_list_becomes_the_array_id_or_prevents_the_resize) {
  BOOST_TEST(list_sparse_array(5, true).front().id == "12_[1,3,5]");
  BOOST_TEST(list_sparse_array(9, true).front().id == "12_[1,3,5,7,9]");
  BOOST_TEST(list_sparse_array(9, true).front().safe_to_resize);
  BOOST_TEST(list_sparse_array(9, false).front().id == "12");
  const ListedJob whole_array = list_sparse_array(60'000, false).front();
  BOOST_TEST(whole_array.id == "12");
  BOOST_TEST(whole_array.safe_to_resize);
  BOOST_TEST(!list_sparse_array(60'000, true).front().safe_to_resize);
}

BOOST_AUTO_TEST_SUITE_END()

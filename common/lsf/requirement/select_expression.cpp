#include "lsf/requirement/select_expression.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <span>

#include "base/strings.hpp"
#include "lsf/requirement/requirement.hpp"

namespace snugjob::lsf {
namespace {

constexpr int max_expression_depth = 32;
constexpr std::size_t max_token_count = 4096;
constexpr double infinity = std::numeric_limits<double>::infinity();

// Bounds the value of an expression over all hosts of a type at all times. A Boolean is [0,0], [1,1] or [0,1].
struct Interval {
  double lower = -infinity;
  double upper = infinity;

  [[nodiscard]] bool may_be_true() const { return lower != 0 || upper != 0; }
  [[nodiscard]] bool may_be_false() const { return lower <= 0 && upper >= 0; }
};

Interval make_boolean(bool may_be_true, bool may_be_false) {
  return {may_be_false ? 0.0 : 1.0, may_be_true ? 1.0 : 0.0};
}
Interval negate_boolean(Interval a) { return make_boolean(a.may_be_false(), a.may_be_true()); }
Interval compare_less(Interval a, Interval b) { return make_boolean(a.lower < b.upper, a.upper >= b.lower); }

Interval apply_operator(Interval a, std::string_view operation, Interval b) {
  if (operation == "||") return make_boolean(a.may_be_true() || b.may_be_true(), a.may_be_false() && b.may_be_false());
  if (operation == "&&") return make_boolean(a.may_be_true() && b.may_be_true(), a.may_be_false() || b.may_be_false());
  if (operation == "<") return compare_less(a, b);
  if (operation == ">") return compare_less(b, a);
  if (operation == "<=") return negate_boolean(compare_less(b, a));
  if (operation == ">=") return negate_boolean(compare_less(a, b));
  const Interval difference{a.lower - b.upper, a.upper - b.lower};
  if (operation == "-") return difference;
  if (operation == "==") return negate_boolean(difference);
  if (operation == "!=") return negate_boolean(negate_boolean(difference));
  if (operation == "+") return {a.lower + b.lower, a.upper + b.upper};
  if (operation == "*" && a.lower >= 0 && b.lower >= 0 && a.upper + b.upper < infinity)
    return {a.lower * b.lower, a.upper * b.upper};
  if (operation == "/" && a.lower >= 0 && b.lower > 0 && b.upper < infinity)
    return {a.lower / b.upper, a.upper / b.lower};
  return {};  // unbounded; includes "=", which in non-strict syntax means >= or <= depending on the resource
}

// Returns the precedence of a binary operator (higher binds tighter), or 0 for any other token.
int get_precedence(std::string_view token) {
  constexpr auto levels = std::to_array<std::array<std::string_view, 4>>(
      {{"||"}, {"&&"}, {"==", "!=", "="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "/"}});
  for (int level = 0; level < std::ssize(levels) && !token.empty(); ++level) {
    if (std::find(levels[level].begin(), levels[level].end(), token) != levels[level].end()) return level + 1;
  }
  return 0;
}

bool is_identifier_character(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '.'; }

std::vector<std::string_view> tokenize_expression(std::string_view text) {
  std::vector<std::string_view> tokens;
  for (text = trim(text); !text.empty(); text = trim(text.substr(tokens.back().size()))) {
    std::size_t size = std::ranges::find_if_not(text, is_identifier_character) - text.begin();
    if (text[0] == '\'' || text[0] == '"') size = std::min(text.find(text[0], 1), text.size()) + 1;
    if (size == 0) size = get_precedence(text.substr(0, 2)) > 0 ? 2 : 1;
    tokens.push_back(text.substr(0, size));
  }
  return tokens;
}

std::string_view strip_quotes(std::string_view token) {
  return token.size() > 1 && !is_identifier_character(token[0]) ? token.substr(1, token.size() - 2) : token;
}

std::optional<std::string_view> find_attribute(const NodeType& type, std::string_view name) {
  const auto entry = type.attributes.find(std::string(name));
  return entry == type.attributes.end() ? std::nullopt : std::optional<std::string_view>(entry->second);
}

// Computed once for all node types. Must not be moved, because `tokens` are views into `text`.
struct ParsedTerm {
  std::string text;
  std::vector<std::string_view> tokens;
  MiB min_free_memory;
  std::optional<double> unit_mib;
  std::vector<std::string> boolean_resources;  // tokens that are a Boolean resource of some host
  std::vector<std::string> hosts;              // tokens that are host names in the catalog
};

// Returns the unit in which sizes are compared: the cluster's unit, in which LSF reads numbers without a suffix. If
// that is unknown, sizes are comparable only when all of them have a suffix.
std::optional<double> select_unit_mib(const std::vector<std::string_view>& tokens, const ClusterSettings& settings) {
  const auto has_token = [&](const auto& predicate) { return std::any_of(tokens.begin(), tokens.end(), predicate); };
  const bool has_unitless_number = has_token([](std::string_view token) { return parse_double(token).has_value(); });
  const bool has_tmp = has_token([](std::string_view token) { return token.ends_with("tmp"); });
  const bool has_memory = has_token([](std::string_view token) { return token.ends_with("mem"); });
  std::optional<double> unit = settings.get_unit_mib(has_tmp ? "tmp" : "mem");
  if (has_memory && unit != settings.get_unit_mib("mem")) unit.reset();
  return unit || has_unitless_number ? unit : 1;
}

class TermEvaluator {
 public:
  TermEvaluator(const ParsedTerm& term, const NodeType& type) : term_(term), type_(type) {}

  bool may_match() {
    const Interval value = evaluate_expression(1, 0);
    return parse_failed_ || token_index_ != term_.tokens.size() || value.may_be_true();
  }

 private:
  [[nodiscard]] std::string_view peek_token(std::size_t offset = 0) const {
    return token_index_ + offset < term_.tokens.size() ? term_.tokens[token_index_ + offset] : "";
  }

  Interval evaluate_expression(int min_precedence, int depth) {
    Interval value = evaluate_operand(depth);
    while (!parse_failed_ && get_precedence(peek_token()) >= min_precedence) {
      const std::string_view operation = term_.tokens[token_index_++];
      value = apply_operator(value, operation, evaluate_expression(get_precedence(operation) + 1, depth));
    }
    return value;
  }

  Interval evaluate_operand(int depth) {
    const std::string_view token = peek_token();
    parse_failed_ = parse_failed_ || token.empty() || depth > max_expression_depth;
    if (parse_failed_) return {};
    ++token_index_;
    if (token == "!") return negate_boolean(evaluate_operand(depth + 1));
    if (token == "(" || (token == "defined" && peek_token() == "(")) {
      if (token != "(") ++token_index_;
      const Interval inner = evaluate_expression(1, depth + 1);
      parse_failed_ = parse_failed_ || peek_token() != ")";
      ++token_index_;
      return token == "(" ? inner : make_boolean(true, true);
    }
    if (is_digit(token[0])) return evaluate_literal(token);
    parse_failed_ = !is_letter(token[0]);
    const bool compares_strings =
        get_precedence(peek_token()) == get_precedence("==") && !peek_token(1).empty() && is_string_comparison(token);
    if (!compares_strings) return evaluate_resource(token);
    const bool unequal = peek_token() == "!=";
    const Interval equality = compare_string(token, strip_quotes(peek_token(1)));
    token_index_ += 2;
    return unequal ? negate_boolean(equality) : equality;
  }

  [[nodiscard]] Interval evaluate_literal(std::string_view token) const {
    if (const auto number = parse_double(token)) return {*number, *number};
    const auto size = parse_size(token, {});
    return size ? to_term_unit(*size, *size) : Interval{};
  }

  [[nodiscard]] Interval to_term_unit(double min_mib, double max_mib) const {
    const auto& unit = term_.unit_mib;
    return unit ? Interval{min_mib / *unit, max_mib / *unit} : Interval{};
  }

  [[nodiscard]] Interval evaluate_resource(std::string_view name) const {
    const double memory = type_.memory.to_double();
    if (name == "mem") return to_term_unit(std::min(term_.min_free_memory.to_double(), memory), memory);
    // NodeType::memory is rounded or is only the allocatable part, so the lower bound on maxmem is half of it.
    if (name == "maxmem") return to_term_unit(type_.memory.value < unbounded ? memory / 2 : 0, memory);
    if ((name == "tmp" || name == "maxtmp") && type_.scratch) return to_term_unit(0, type_.scratch->to_double());
    if (const auto number = parse_double(find_attribute(type_, name).value_or(""))) return {*number, *number};
    if (name == "ncpus") return {0, get_max_processors(type_)};
    if (!std::ranges::contains(term_.boolean_resources, name)) return {};
    const bool has_feature = std::ranges::contains(type_.features, name);
    return make_boolean(has_feature, !has_feature);
  }

  [[nodiscard]] bool is_string_comparison(std::string_view name) const {
    const auto value = find_attribute(type_, name);
    const bool quoted = peek_token(1).starts_with('\'') || peek_token(1).starts_with('"');
    return name == "hname" || quoted || (value && !parse_double(*value));
  }

  [[nodiscard]] Interval compare_string(std::string_view name, std::string_view expected) const {
    if (name == "hname" && std::ranges::contains(term_.hosts, expected)) {
      const bool is_listed = std::ranges::contains(type_.nodes, expected);
      return make_boolean(is_listed, !is_listed || type_.count != 1);
    }
    const auto value = find_attribute(type_, name);
    if (!value || expected == "any" || expected == "local") return make_boolean(true, true);
    // lshosts truncates long type and model names unless run with -w, so a prefix may match.
    const bool may_be_equal = equals_ignore_case(expected.substr(0, value->size()), *value);
    return make_boolean(may_be_equal, expected != *value);
  }

  const ParsedTerm& term_;
  const NodeType& type_;
  std::size_t token_index_ = 0;
  bool parse_failed_ = false;
};

void add_conjuncts(std::string_view expression, int depth, std::vector<std::string_view>& terms) {
  const bool can_split = depth < max_expression_depth && split_outside_brackets(expression, "||").size() == 1 &&
                         split_outside_brackets(expression, ",").size() == 1;  // "or" in the legacy syntax
  for (const std::string_view term :
       can_split ? split_outside_brackets(expression, "&&") : std::vector{trim(expression)}) {
    if (can_split && is_enclosed(term, "()")) {
      add_conjuncts(term.substr(1, term.size() - 2), depth + 1, terms);
    } else if (!term.empty()) {
      terms.push_back(term);
    }
  }
}

}  // namespace

std::vector<std::string_view> split_conjuncts(std::string_view expression) {
  std::vector<std::string_view> terms;
  add_conjuncts(expression, 0, terms);
  return terms;
}

std::optional<Threshold> parse_threshold(std::string_view term) {
  const std::vector<std::string_view> tokens = tokenize_expression(term);
  if (tokens.size() != 3 || (tokens[0] != "mem" && tokens[0] != "maxmem" && tokens[0] != "tmp")) return {};
  if (!tokens[1].starts_with('>') || !parse_size(tokens[2], 1)) return {};
  return Threshold{tokens[0], tokens[1], tokens[2]};
}

NodeConstraint to_node_constraint(std::string_view term, const ClusterSettings& settings, const Catalog& catalog,
                                  MiB min_free_memory) {
  const auto parsed =
      std::make_shared<ParsedTerm>(ParsedTerm{.text = std::string(term), .min_free_memory = min_free_memory});
  parsed->tokens = tokenize_expression(parsed->text);
  if (parsed->tokens.size() > max_token_count) parsed->tokens.clear();  // an empty term may match any host
  parsed->unit_mib = select_unit_mib(parsed->tokens, settings);
  for (const std::string_view token : parsed->tokens) {
    const std::string name(strip_quotes(token));
    if (catalog.type_index_by_node.contains(name)) parsed->hosts.push_back(name);
    const auto has_feature = [&](const NodeType& type) { return std::ranges::contains(type.features, name); };
    if (is_letter(token[0]) && std::ranges::any_of(catalog.types, has_feature)) {
      parsed->boolean_resources.push_back(name);
    }
  }
  return {"select[" + parsed->text + "]",
          [parsed](const NodeType& type) { return TermEvaluator(*parsed, type).may_match(); }};
}

double get_max_processors(const NodeType& type) {
  double max_count = type.cpus.to_double();
  for (const char* name : {"ncpus", "ncores"})
    max_count = std::max(max_count, parse_double(find_attribute(type, name).value_or("")).value_or(0));
  return max_count;
}

}  // namespace snugjob::lsf

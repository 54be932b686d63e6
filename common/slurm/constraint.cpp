#include "slurm/constraint.hpp"

#include <algorithm>
#include <optional>

#include "base/strings.hpp"

namespace snugjob::slurm {
namespace {

constexpr std::size_t max_constraint_length = 4096;
constexpr std::ptrdiff_t max_terms = 256;  // the hook evaluates every term for every node type

// A feature, or a group in parentheses or brackets.
struct Term {
  std::string text;
  char join_operator = '&';  // combines this term with the preceding ones
  char opening_bracket = 0;
  std::vector<Term> members;
  std::int64_t count = 0;  // after '*'
};

bool is_operator(char c) { return c == '&' || c == ',' || c == '|'; }

std::optional<std::vector<Term>> parse_terms(std::string_view& text, char enclosing_bracket);

std::optional<Term> parse_term(std::string_view& text, char enclosing_bracket) {
  const std::string_view start = text;
  Term term;
  // Parentheses may nest inside brackets; no other nesting is allowed.
  if ((text.starts_with('(') && enclosing_bracket != '(') || (text.starts_with('[') && enclosing_bracket == 0)) {
    term.opening_bracket = text.front();
    text.remove_prefix(1);
    auto members = parse_terms(text, term.opening_bracket);
    if (!members || !text.starts_with(term.opening_bracket == '(' ? ')' : ']')) return {};
    text.remove_prefix(1);
    term.members = *std::move(members);
  } else {
    text.remove_prefix(std::min(text.size(), text.find_first_of("&,|*()[] ")));
  }
  term.text = start.substr(0, start.size() - text.size());
  if (term.text.empty()) return {};
  if (!text.starts_with('*')) return term;
  const std::size_t end = std::min(text.size(), text.find_first_not_of("0123456789", 1));
  term.count = std::min(unbounded, parse_integer(text.substr(1, end - 1)).value_or(0));
  text.remove_prefix(end);
  return term.count > 0 && enclosing_bracket != '(' ? std::optional(term) : std::nullopt;
}

std::optional<std::vector<Term>> parse_terms(std::string_view& text, char enclosing_bracket) {
  std::vector<Term> terms;
  for (char join_operator = '&';; text.remove_prefix(1)) {
    auto term = parse_term(text, enclosing_bracket);
    if (!term) return {};
    term->join_operator = join_operator;
    terms.push_back(*std::move(term));
    if (text.empty() || !is_operator(text.front())) return terms;
    join_operator = text.front() == '|' ? '|' : '&';
  }
}

// Slurm evaluates from left to right, with no operator precedence.
bool matches_node_type(const Term& term, const NodeType& type) {
  if (term.members.empty()) return std::ranges::contains(type.features, term.text);
  bool result = true;
  for (const Term& member : term.members) {
    result = member.join_operator == '|' ? result || matches_node_type(member, type)
                                         : result && matches_node_type(member, type);
  }
  return result;
}

NodeConstraint make_node_constraint(const Term& term) {
  return {term.text, [term](const NodeType& type) { return matches_node_type(term, type); }};
}

bool has_count(const Term& term) { return term.count > 0 || std::ranges::any_of(term.members, has_count); }

bool is_joined_by(const Term& group, char join_operator) {
  return std::all_of(group.members.begin() + 1, group.members.end(),
                     [&](const Term& term) { return term.join_operator == join_operator; });
}

// If any term has a count, Slurm does not enforce the terms without one.
void add_counted_constraints(const Term& group, Request& request) {
  if (!is_joined_by(group, '&')) return;
  Term any_of = group;
  std::int64_t total = 0;
  for (Term& term : any_of.members) {
    if (term.opening_bracket == '[') {
      add_counted_constraints(term, request);
    } else if (term.count > 0) {
      request.counted_constraints.push_back({make_node_constraint(term), term.count});
    }
    term.join_operator = &term == any_of.members.data() ? '&' : '|';
    total = std::min(unbounded, total + term.count);
  }
  // Within brackets, each count needs distinct nodes.
  if (group.opening_bracket == '[') request.counted_constraints.push_back({make_node_constraint(any_of), total});
}

}  // namespace

void add_constraint(std::string_view expression, Request& request) {
  if (expression.empty() || expression.size() > max_constraint_length) return;
  if (std::ranges::count_if(expression, is_operator) >= max_terms) return;
  std::string_view rest = expression;
  auto terms = parse_terms(rest, 0);
  if (!terms || !rest.empty()) return;
  const Term root{.text = std::string(expression), .members = *std::move(terms)};

  if (has_count(root)) {
    add_counted_constraints(root, request);
  } else if (!expression.contains("[")) {
    request.constraints.push_back(make_node_constraint(root));
  } else if (is_joined_by(root, '&')) {
    for (const Term& term : root.members) {
      if (term.opening_bracket != '[') {
        request.constraints.push_back(make_node_constraint(term));
      } else if (is_joined_by(term, '|') && request.matching_or_constraints.empty()) {
        std::ranges::transform(term.members, std::back_inserter(request.matching_or_constraints), make_node_constraint);
      }
    }
  }
}

}  // namespace snugjob::slurm

#include "reshape/freeing.h"

#include <ranges>

#include "reshape/declared_dims.h"

namespace onnxfix {
namespace {

/// Each try goes through the whole model, so a larger one gets fewer. What is left untried counts as a doubt.
size_t tries_for(const Model& model) {
  constexpr size_t nodes_in_all = 200'000;
  return std::clamp<size_t>(nodes_in_all / (model.node_ids() + 1), 8, 200);
}

Answers with_answer(Answers answers, const Question& question, size_t reading) {
  answers[question.node] = reading;
  return answers;
}

/// The questions that may help with the first blocker, the nearest first.
std::vector<const Question*> questions_before_blocker(const SizePlanner& plan) {
  std::vector<const Question*> found;
  for (const Question& question : plan.questions | std::views::reverse) {
    if (question.position <= plan.blockers.front().position) found.push_back(&question);
  }
  return found;
}

/// Of those, the last on each path to it.
std::vector<const Question*> questions_next_to_blocker(const SizePlanner& plan) {
  std::unordered_set<const Node*> asking(std::from_range, plan.questions | std::views::transform(&Question::node));
  std::vector<const Node*> queue{plan.blockers.front().node};
  std::unordered_set<const Node*> reached(std::from_range, queue);
  for (size_t next = 0; next < queue.size(); ++next) {
    if (next > 0 && asking.contains(queue[next])) continue;
    for (const Value* value : dependencies(*queue[next])) {
      if (value->producer() && reached.insert(value->producer()).second) queue.push_back(value->producer());
    }
  }
  std::vector<const Question*> found = questions_before_blocker(plan);
  std::erase_if(found, [&](const Question* question) { return !reached.contains(question->node); });
  // A residual path leads to all earlier layers.
  constexpr size_t most_questions = 4;
  found.resize(std::min(found.size(), most_questions));
  return found;
}

}  // namespace

Freeing::Freeing(Rewriter& rewriter, std::vector<FreedDim> dims)
    : rewriter_(rewriter), dims_(std::move(dims)), tries_left_(tries_for(rewriter.model)), best_(try_plan({})) {
  if (!best_.works()) {
    // If this fails, the user is better served by what blocks the likeliest readings than far-fetched ones.
    Attempt other = try_plan({});
    get_past_blockers(other, nullptr);
    if (other.works()) best_ = std::move(other);
  }
  if (best_.works()) find_doubts();
}

Freeing::Attempt Freeing::try_plan(const Answers& answers) {
  if (tries_left_ == 0) return {answers, nullptr};
  --tries_left_;
  return {answers, std::make_unique<SizePlanner>(rewriter_.model, dims_, answers)};
}

/// With whatever it takes at other nodes.
Freeing::Attempt Freeing::try_reading(const Question& question, size_t reading) {
  Attempt attempt = try_plan(with_answer(best_.answers, question, reading));
  get_past_blockers(attempt, question.node);
  return attempt;
}

/// The answer at `kept`, if any, stays as it is.
void Freeing::get_past_blockers(Attempt& attempt, const Node* kept) {
  while (attempt.plan && !attempt.works()) {
    // That this reading stays open is all there is to learn.
    if (kept && !attempt.is_ruled_out()) return;
    if (!get_past_first_blocker(attempt, kept)) return;
  }
}

/// Takes another reading at one node, and a guess only if nothing else helps. False if none gets any further.
bool Freeing::get_past_first_blocker(Attempt& attempt, const Node* kept) {
  const size_t position = attempt.plan->blockers.front().position;
  const auto questions = kept ? questions_next_to_blocker(*attempt.plan) : questions_before_blocker(*attempt.plan);
  for (const bool may_guess : {false, true}) {
    for (const Question* question : questions) {
      for (size_t reading = 0; question->node != kept && reading < question->readings.size(); ++reading) {
        if (reading == question->taken || question->readings[reading].is_guess != may_guess) continue;
        Attempt next = try_plan(with_answer(attempt.answers, *question, reading));
        if (next.plan && !next.works() && next.plan->blockers.front().position <= position) continue;
        attempt = std::move(next);
        return true;
      }
    }
  }
  return false;
}

void Freeing::find_doubts() {
  std::vector<std::vector<size_t>> open_readings;
  for (const Question& question : best_.plan->questions) {
    const bool is_guess = question.readings[question.taken].is_guess;
    std::vector<size_t> others;
    for (size_t reading = 0; reading < question.readings.size(); ++reading) {
      if (reading == question.taken) continue;
      if (is_guess || !try_reading(question, reading).is_ruled_out()) others.push_back(reading);
    }
    if (!is_guess && others.empty()) continue;
    doubts_.push_back(question);
    open_readings.push_back(std::move(others));
  }
  alternatives_ = {best_.answers};
  // Only test data can choose among them.
  if (rewriter_.selection.has_evidence) list_alternatives(open_readings);
}

/// After the likeliest come those that differ from it at all doubts, since the layers of a model are alike. Then come
/// those that differ at one, and at two.
void Freeing::list_alternatives(const std::vector<std::vector<size_t>>& open_readings) {
  constexpr size_t most_alternatives = 24;
  tries_left_ += 4 * most_alternatives;
  const auto offer = [&](const Attempt& attempt) {
    if (attempt.works() && !std::ranges::contains(alternatives_, attempt.answers)) {
      alternatives_.push_back(attempt.answers);
    }
    if (alternatives_.size() == most_alternatives) tries_left_ = 0;
  };

  constexpr size_t most_readings = 4;
  for (size_t turn = 0; turn < most_readings; ++turn) {
    Answers answers = best_.answers;
    for (const auto [doubt, others] : std::views::zip(doubts_, open_readings)) {
      if (turn < others.size()) answers[doubt.node] = others[turn];
    }
    if (answers != best_.answers) offer(try_plan(answers));
  }
  for (const auto [doubt, others] : std::views::zip(doubts_, open_readings)) {
    for (const size_t reading : others) offer(try_reading(doubt, reading));
  }
  for (const Answers& earlier : std::vector(alternatives_.begin() + 1, alternatives_.end())) {
    for (const auto [doubt, others] : std::views::zip(doubts_, open_readings)) {
      for (const size_t reading : others) {
        const Answers answers = with_answer(earlier, doubt, reading);
        if (!std::ranges::contains(alternatives_, answers)) offer(try_plan(answers));
      }
    }
  }
}

std::vector<const Node*> Freeing::edited_nodes() const {
  std::vector<const Node*> nodes;
  for (const SizePlanner::PlannedEdit& edit : best_.plan->edits) {
    if (nodes.empty() || nodes.back() != edit.node) nodes.push_back(edit.node);
  }
  return nodes;
}

void Freeing::apply(size_t alternative) {
  if (alternative > 0)
    best_.plan = std::make_unique<SizePlanner>(rewriter_.model, dims_, alternatives_.at(alternative));
  declare_freed_dims(dims_, *best_.plan, rewriter_);
  SizeEmitter emitter(rewriter_, best_.plan->sizes.sources());
  for (const SizePlanner::PlannedEdit& edit : best_.plan->edits) {
    emitter.move_to(*edit.node, edit.source_count);
    edit.apply(emitter);
  }
  for (const FreedDim& dim : dims_) {
    for (const auto& [input, axis] : dim.axes) {
      (*input->annotation->type.dims)[axis] = Dim::named(dim.name);
      rewriter_.change_input(input->name, PortChange::Kind::shape);
      rewriter_.free({input->name, axis, dim.old_size, dim.name, dim.is_batch, dim.new_size});
    }
  }
  rewriter_.analysis.refresh(rewriter_.model);
}

}  // namespace onnxfix

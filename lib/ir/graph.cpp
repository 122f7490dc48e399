#include "ir/graph.h"

#include <unordered_set>

#include "ir/model.h"

namespace onnxfix {

bool Use::is_graph_output() const { return node == &node->graph().sink(); }

bool Value::is_output() const { return std::ranges::any_of(uses_, &Use::is_graph_output); }

bool Value::is_overridable() const { return is_input_ && initializer_ && graph_->model().ir_version.value_or(0) >= 4; }

bool Value::is_stored() const { return initializer_ ? !is_overridable() : producer_ && producer_->is("Constant"); }

void Value::set_initializer(LiteralRef literal) {
  if (literal && !initializer_) graph_->initializers_.push_back(this);
  initializer_ = std::move(literal);
  graph_->model().touch(*this);
}

void Value::replace_uses_with(Value& other) {
  while (&other != this && !uses_.empty()) uses_.back().node->set_input(uses_.back().index, &other);
}

void Value::hand_over_to(Value& successor) {
  successor.successor_ = nullptr;
  // One that has handed over already lives on only as a step towards its successor.
  if (&successor != this && !successor_) successor_ = &successor;
}

const Value& Value::latest() const {
  const Value* value = this;
  while (value->successor_) value = value->successor_;
  return *value;
}

std::string_view canonical_domain(std::string_view domain) { return domain == "ai.onnx" ? "" : domain; }

bool OpName::operator==(const OpName& other) const {
  return type == other.type && canonical_domain(domain) == canonical_domain(other.domain) && overload == other.overload;
}

std::string format_as(const OpName& op) {
  return canonical_domain(op.domain).empty() ? op.type : op.domain + "." + op.type;
}

bool Node::is_any_of(std::initializer_list<std::string_view> op_types) const {
  return canonical_domain(op_.domain).empty() && std::ranges::contains(op_types, op_.type);
}

std::optional<int64_t> Node::opset() const { return graph_->opset(op_.domain); }

void Node::touch() { graph_->model().touch(*this); }

void Node::set_op(OpName op) {
  op_ = std::move(op);
  touch();
}

void Node::set_input(size_t index, Value* value) {
  if (index >= inputs_.size()) {
    inputs_.resize(index + 1);
    use_positions_.resize(index + 1);
  }
  if (Value* old = inputs_[index]) {
    const Use moved = old->uses_[use_positions_[index]] = old->uses_.back();
    moved.node->use_positions_[moved.index] = use_positions_[index];
    old->uses_.pop_back();
    if (Journal* journal = graph_->model().journal_; journal && old->uses_.empty()) journal->released.push_back(old);
  }
  inputs_[index] = value;
  if (value) {
    use_positions_[index] = value->uses_.size();
    value->uses_.push_back({this, index});
  }
  touch();
}

void Node::set_inputs(std::vector<Value*> values) {
  for (size_t i = values.size(); i < inputs_.size(); ++i) set_input(i, nullptr);
  inputs_.resize(values.size());
  use_positions_.resize(values.size());
  for (size_t i = 0; i < values.size(); ++i) set_input(i, values[i]);
}

void Node::set_output(size_t index, Value* value) {
  if (index >= outputs_.size()) outputs_.resize(index + 1);
  if (Value* old = outputs_[index]) old->producer_ = nullptr;
  outputs_[index] = value;
  if (value) {
    value->graph_ = graph_;
    value->producer_ = this;
    value->index_ = index;
  }
  touch();
}

Value& Node::add_output(std::string output_name) {
  Value& value = graph_->new_value(std::move(output_name));
  set_output(outputs_.size(), &value);
  return value;
}

void Node::truncate_outputs(size_t count) {
  for (; outputs_.size() > count; outputs_.pop_back()) set_output(outputs_.size() - 1, nullptr);
}

void Node::set_attributes(Attributes attributes) {
  attributes_ = std::move(attributes);
  for (Graph* subgraph : subgraphs()) {
    subgraph->owner_ = this;
    graph_->may_have_subgraphs_ = true;
  }
  touch();
}

void Node::set_attribute(std::string attribute_name, AttributeValue value) {
  Attributes attributes = std::move(attributes_);
  attributes.set({std::move(attribute_name), std::move(value)});
  set_attributes(std::move(attributes));
}

void Node::erase_attribute(std::string_view attribute_name) {
  attributes_.erase(attribute_name);
  touch();
}

std::vector<Graph*> Node::subgraphs() const {
  std::vector<Graph*> graphs;
  for (const Attribute& attribute : attributes_) {
    if (const auto* one = std::get_if<Graph*>(&attribute.value)) graphs.push_back(*one);
    if (const auto* many = std::get_if<std::vector<Graph*>>(&attribute.value)) graphs.append_range(*many);
  }
  return graphs;
}

void Node::erase() {
  if (erased_) return;
  for (Graph* subgraph : subgraphs()) {
    if (subgraph->owner_ != this) continue;  // Another node has adopted it.
    subgraph->sink_->set_inputs({});
    subgraph->set_inputs({});
    for (Node& inner : subgraph->nodes()) inner.erase();
    for (Value* weight : subgraph->initializers()) weight->set_initializer(nullptr);
  }
  set_inputs({});
  truncate_outputs(0);
  graph_->unlink(*this);
  erased_ = true;
  touch();
}

Graph::Graph(Model& model) : model_(&model), sink_(&model.new_node(*this, {})) {}

Function* Graph::function() const { return owner_ ? parent()->function() : function_; }

bool Graph::is_main() const { return this == &model_->graph(); }

bool Graph::encloses(const Graph& other) const { return &other == this || (other.owner_ && encloses(*other.parent())); }

std::optional<int64_t> Graph::opset(std::string_view domain) const {
  const Function* enclosing = function();
  const auto own = enclosing ? enclosing->opsets.find(domain) : std::nullopt;
  return own ? own : model_->opset(domain);
}

Node& Graph::insert(Node* position, OpName op, std::vector<Value*> inputs, Attributes attributes) {
  Node& node = model_->new_node(*this, std::move(op));
  link(node, position);
  node.set_inputs(std::move(inputs));
  node.set_attributes(std::move(attributes));
  return node;
}

void Graph::move(Node& node, Node* position) {
  if (&node == position) return;
  unlink(node);
  link(node, position);
}

void Graph::link(Node& node, Node* position) {
  if (position == sink_) position = nullptr;
  if (position && position->erased_) position = position->next();
  node.next_ = position;
  node.previous_ = std::exchange(position ? position->previous_ : last_, &node);
  (node.previous_ ? node.previous_->next_ : first_) = &node;
  ++node_count_;
}

void Graph::unlink(Node& node) {
  (node.previous_ ? node.previous_->next_ : first_) = node.next_;
  (node.next_ ? node.next_->previous_ : last_) = node.previous_;
  --node_count_;
}

Value& Graph::new_value(std::string value_name) { return model_->new_value(*this, std::move(value_name)); }

void Graph::add_input(Value& value) {
  inputs_.push_back(&value);
  value.is_input_ = true;
  model_->touch(value);
}

void Graph::set_inputs(const std::vector<Value*>& values) {
  for (Value* old : std::exchange(inputs_, {})) {
    old->is_input_ = false;
    model_->touch(*old);
  }
  for (Value* value : values) add_input(*value);
}

std::vector<Value*> Graph::initializers() const {
  std::vector<Value*> current;
  std::unordered_set<const Value*> seen;
  for (Value* value : initializers_) {
    if (value->initializer_ && seen.insert(value).second) current.push_back(value);
  }
  return current;
}

Value& Graph::add_initializer(std::string value_name, LiteralRef literal) {
  Value& value = new_value(std::move(value_name));
  value.set_initializer(std::move(literal));
  return value;
}

void Graph::add_output(Value& value, Annotation annotation) {
  sink_->set_input(outputs().size(), &value);
  output_annotations_.push_back(std::move(annotation));
}

void Graph::erase_output(size_t index) {
  std::vector<Value*> kept(std::from_range, outputs());
  kept.erase(kept.begin() + static_cast<std::ptrdiff_t>(index));
  output_annotations_.erase(output_annotations_.begin() + static_cast<std::ptrdiff_t>(index));
  sink_->set_inputs(std::move(kept));
}

}  // namespace onnxfix

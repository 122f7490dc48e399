#include "zoo/name_survey.h"

#include <set>

#include "base/text.h"
#include "io/model_file.h"
#include "rewrite/interface_edits.h"
#include "rewrite/settable_dims.h"
#include "zoo/fields.h"
#include "zoo/pool.h"

namespace onnxfix {
namespace {

std::vector<EditedName> wanted_names(const Conversions& conversions) {
  std::vector<EditedName> names = edited_names(conversions.edits);
  for (const std::string& name : conversions.set_dims | std::views::keys) {
    // The old name of such a dim is looked for on behalf of --rename.
    const auto is_about_it = [&](const auto& rename) { return rename.first == name || rename.second == name; };
    if (std::ranges::none_of(conversions.edits.renames, is_about_it)) names.push_back({"set-dim", name});
  }
  return names;
}

/// In a worker: the wanted names that this model has, and others to suggest. An option and a name take turns.
std::string offered_names(const std::string& path, const Conversions& conversions) {
  const std::unique_ptr<Model> model = peek_at_model(path);
  if (!model) return "";
  const SettableDims dims(*model, conversions);
  const EditLookup lookup(*model, conversions);
  Strings fields;
  for (const std::string& name : dims.names()) fields.insert(fields.end(), {"set-dim", name});
  for (const EditedName& wanted : wanted_names(conversions)) {
    const bool is_known = wanted.option == "set-dim" ? dims.knows(wanted.name) : lookup.knows(wanted);
    std::optional<std::string> offered = wanted.name;
    if (!is_known)
      offered = wanted.option == "set-dim" ? std::nullopt : nearest(wanted.name, lookup.candidates(wanted.option));
    if (offered) fields.insert(fields.end(), {wanted.option, *offered});
  }
  return join_fields(fields);
}

class NameSurvey {
 public:
  NameSurvey(const Batch& batch, const Tree& tree) : batch_(batch), tree_(tree) {
    for (const Tree::File& file : tree.models) {
      if (batch.options.shard.holds(file.relative)) missing_.insert_range(wanted_of(file));
    }
  }

  /// Reads the models of this shard, or those of the others, that might have a missing name.
  void look_through(bool own_shard) {
    std::vector<const Tree::File*> files;
    Workload workload;
    for (const Tree::File& file : tree_.models) {
      if (missing_.empty() || batch_.options.shard.holds(file.relative) != own_shard || wanted_of(file).empty())
        continue;
      files.push_back(&file);
      workload.tasks.push_back({job_for(file).budget.seconds});
    }
    workload.work = [&](size_t i, int) { return offered_names(files[i]->path, job_for(*files[i]).conversions); };
    workload.on_reply = [&](size_t i, const Workload::Reply& reply) {
      const Strings fields = split_fields(reply.value_or(""));
      for (size_t field = 0; field + 1 < fields.size(); field += 2) {
        const EditedName offered{fields[field], fields[field + 1]};
        seen_[offered.option].insert(offered.name);
        if (std::ranges::contains(wanted_of(*files[i]), offered)) missing_.erase(offered);
      }
    };
    run_in_workers(workload, batch_.budget);
  }

  void require_none_missing() {
    if (missing_.empty()) return;
    const auto& [option, name] = *missing_.begin();
    const std::set<std::string>& seen = seen_[option];
    if (option != "set-dim")
      throw UsageError("{}", no_such_name({option, name}, "no model has any", {std::from_range, seen}));
    throw UsageError("--set-dim: no input of any model has a dim named '{}'{}", name, dim_name_help(name, seen));
  }

 private:
  const Job& job_for(const Tree::File& file) const { return batch_.recipe_for(file.path).job; }
  std::vector<EditedName> wanted_of(const Tree::File& file) const { return wanted_names(job_for(file).conversions); }

  const Batch& batch_;
  const Tree& tree_;
  std::set<EditedName> missing_;
  /// By option.
  std::map<std::string, std::set<std::string>> seen_;
};

}  // namespace

void require_names_in_some_model(const Batch& batch, const Tree& tree) {
  NameSurvey survey(batch, tree);
  survey.look_through(true);
  survey.look_through(false);
  survey.require_none_missing();
}

}  // namespace onnxfix

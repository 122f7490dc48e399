#include "zoo/state_file.h"

#include <fcntl.h>
#include <sys/file.h>

#include <array>
#include <filesystem>
#include <ranges>

#include "io/staged_file.h"
#include "report/json_report.h"

// A line is "FORMAT MODEL CIRCUMSTANCES RESULT": a version, two digests, and a line of the JSON Lines report.

namespace onnxfix {
namespace {

constexpr std::string_view format_version = "1 ";
constexpr size_t digest_size = 16;

std::string digest(const std::string& text) { return fmt::format("{:016x}", std::hash<std::string>{}(text)); }

std::string heading(const std::string& model, const std::string& circumstances) {
  return fmt::format("{}{} {} ", format_version, digest(model), digest(circumstances));
}

class Lock {
 public:
  Lock(const Descriptor& file, const std::string& path, const Budget& budget) : file_(file.get()) {
    const BudgetScope scope(budget);
    wait_for_lock([&] { return try_lock_file(file); }, path);
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { ::flock(file_, LOCK_UN); }

 private:
  int file_;
};

void append(const Descriptor& file, const std::string& text) {
  std::ignore = ::write(file.get(), text.data(), text.size());
}

}  // namespace

StateFile::StateFile(const std::string& folder, const Readers& readers, const Budget& budget)
    : path_(std::filesystem::path(folder) / ".onnxfix-state"), budget_(budget) {
  create_folder(folder);
  file_ = Descriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666));
  if (!file_) throw_system_error("write", path_);
  readers.limit_new(file_);
  load();
}

void StateFile::load() {
  const Lock lock(file_, path_, budget_);
  std::string content;
  std::array<char, 1 << 16> buffer;
  for (ssize_t count = 0; (count = ::read(file_.get(), buffer.data(), buffer.size())) > 0;) {
    content.append(buffer.data(), static_cast<size_t>(count));
  }
  for (const auto part : std::views::split(content, '\n')) {
    const std::string_view line(part);
    if (line.starts_with(format_version)) lines_[std::string(line.substr(format_version.size(), digest_size))] = line;
  }
  // Once most of it is out of date, it starts afresh: in the same file, which other shards hold open.
  std::string current;
  for (const std::string& line : lines_ | std::views::values) current += "\n" + line;
  if (current.size() < content.size() / 2 && ::ftruncate(file_.get(), 0) == 0) append(file_, current);
}

std::optional<Result> StateFile::find(const std::string& model, const std::string& circumstances) const {
  const auto line = lines_.find(digest(model));
  const std::string expected = heading(model, circumstances);
  if (line == lines_.end() || !line->second.starts_with(expected)) return std::nullopt;
  try {
    return parse_json_line(std::string_view(line->second).substr(expected.size()));
  } catch (const FileError&) {
    return std::nullopt;
  }
}

void StateFile::record(const std::string& model, const std::string& circumstances, const Result& result) {
  // The line break goes first, so that a torn line doesn't take the next one with it.
  std::string line = "\n" + heading(model, circumstances) + json_line(result);
  line.pop_back();
  const Lock lock(file_, path_, budget_);
  append(file_, line);
}

}  // namespace onnxfix

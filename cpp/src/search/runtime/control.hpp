#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>
#include <optional>
#include <thread>

#include "search/tuning.hpp"

namespace paritree {

enum class Status {
  running,
  optimal,
  infeasible,
  time_limit,
  work_limit,
  memory_limit,
  interrupted
};

// Steps of inner loops, each of about a nanosecond. They are counted, so a run can be repeated.
using Work = std::int64_t;
inline constexpr Work kEndlessWork = Work{1} << 62;

const char* status_name(Status status);

// Why a task ended early: a limit of the whole search (Control::reason() says which), the end of
// its turn, a Pareto set too large for so young a search, or a need beyond the memory limit.
enum class Halt { none, limit, turn, out_of_reach, memory };

// Cancellation unwinds the recursion, so that inner loops carry no status.
struct Stopped {
  Halt why = Halt::limit;
};

// The one way in which a cancellation becomes a result.
template <class Run>
Halt run_until_halt(Run run) {
  try {
    run();
    return Halt::none;
  } catch (const Stopped& stopped) {
    return stopped.why;
  } catch (const std::bad_alloc&) {
    return Halt::memory;
  }
}

// The limits and the caller's wish to stop, shared by all of a search's threads.
class Control {
 public:
  // `report` runs on the constructing thread, about ten times a second; true means stop.
  Control(std::optional<double> time_limit, std::optional<std::size_t> memory_limit,
          std::function<bool()> report);

  double seconds() const;
  double seconds_left() const { return deadline_ - seconds(); }
  // Moves the deadline, and forgets a stop that the old one caused.
  void set_deadline(double seconds);
  // Forgets any stop. Reports go to the calling thread from now on.
  void resume(std::optional<double> time_limit);
  bool has_limit() const;  // on time or work

  Work work() const { return work_; }
  Work work_left() const { return work_limit_ - work_; }
  void add_work(Work work) { work_ += work; }
  // Moves the limit, and forgets a stop that the old one caused.
  void set_work_limit(Work limit);

  // Notices the limits and reports if that is due. True once the search must stop.
  bool should_stop();
  void poll() {
    if (should_stop()) throw Stopped{};
  }
  void stop(Status reason);
  Status reason() const { return reason_; }

  // Counts `bytes` against the cap, or halts the task.
  void reserve(std::size_t bytes);
  // For caches, which may be done without: true if `bytes` leave half of the cap free.
  bool try_reserve(std::size_t bytes);
  bool has_room() const { return used_ <= memory_limit_ / 2; }  // likewise
  void release(std::size_t bytes) { used_ -= bytes; }
  std::size_t bytes_free() const;

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double deadline_;
  Work work_limit_ = kEndlessWork;
  std::atomic<Work> work_ = 0;
  std::size_t memory_limit_;
  std::function<bool()> report_;
  std::thread::id owner_ = std::this_thread::get_id();
  double next_report_;
  std::atomic<Status> reason_ = Status::running;
  std::atomic<std::size_t> used_ = 0;
};

// Memory counted against the cap for as long as this lives.
class Reservation {
 public:
  explicit Reservation(Control& control) : control_(&control) {}
  Reservation(Control& control, std::size_t bytes) : control_(&control) { resize(bytes); }
  Reservation(Reservation&& other) noexcept;
  Reservation& operator=(Reservation&& other) noexcept;
  ~Reservation() {
    if (bytes_ > 0) control_->release(bytes_);
  }

  void resize(std::size_t bytes);
  bool try_grow(std::size_t bytes);
  std::size_t bytes() const { return bytes_; }

 private:
  Control* control_;
  std::size_t bytes_ = 0;
};

}  // namespace paritree

#pragma once

#include <algorithm>
#include <coroutine>
#include <exception>
#include <functional>
#include <memory>
#include <utility>

#include "search/runtime/worker.hpp"

namespace paritree {

// Gives a variable another value for as long as this lives.
template <class Value>
class Override {
 public:
  Override(Value& variable, Value value)
      : variable_(variable), before_(std::exchange(variable, value)) {}
  Override(const Override&) = delete;
  ~Override() { variable_ = before_; }

 private:
  Value& variable_;
  Value before_;
};

// A piece of work that returns whether it is finished. It returns false, or is halted, when its
// turn is over, and is called again in the next. So it must keep what it has done.
using Task = std::function<bool()>;

// A sequence of tasks, written as a coroutine: `co_await task` hands one out, and `co_await
// routine` all of another's. Only a limit of the whole search halts the code between them.
class [[nodiscard]] Routine {
 public:
  struct promise_type {
    Routine get_return_object() { return Routine(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always await_transform(Task next) {
      task = std::move(next);
      return {};
    }
    std::suspend_always await_transform(Routine&& next) {
      inner = std::make_unique<Routine>(std::move(next));
      return {};
    }
    void return_void() {}
    void unhandled_exception() { failure = std::current_exception(); }

    Task task;
    std::unique_ptr<Routine> inner;
    std::exception_ptr failure;
  };

  Routine() = default;
  Routine(Routine&& other) noexcept { *this = std::move(other); }
  Routine& operator=(Routine&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(allowance_, other.allowance_);
    return *this;
  }
  ~Routine();

  // The task that only lets another subsolver have its turn.
  static bool pause() { return true; }

  // It counts as done once it has had this much more work.
  void limit_to(Work work) { allowance_ = std::min(allowance_, work); }
  bool is_done() const { return !handle_ || handle_.done() || allowance_ < 0; }
  // Runs the task in hand, or else the code up to the next. Returns why a task is unfinished.
  Halt step(Runtime& runtime);

 private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Routine(Handle handle) : handle_(handle) {}

  Handle handle_;
  Work allowance_ = kEndlessWork;
};

}  // namespace paritree

#pragma once

#include <memory>

// Helpers for types that are stored: see codec.h.
namespace oddline {

// Lists members under the numbers 1, 2, 3 and so on. So a new one goes last, and none is ever taken out.
void number_in_order(auto& field, auto&... members) {
  unsigned number = 0;
  (field(++number, members), ...);
}

// An optional member that takes little room while it is absent.
template <class T>
struct Boxed : std::unique_ptr<T> {
  bool has_value() const { return this->get() != nullptr; }
  T& emplace(T value = {}) {
    this->reset(new T(std::move(value)));
    return **this;
  }
};

}  // namespace oddline

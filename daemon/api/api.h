#pragma once

#include <boost/json/object.hpp>
#include <functional>
#include <memory>
#include <string>

#include "daemon/api/parameters.h"
#include "daemon/engine/worker_pool.h"
#include "daemon/http/server.h"

namespace oddline {
class Engine;
}

namespace oddline::api {

constexpr std::string_view kPrefix = "/api/v1";

// What the API may ask of the process around the engine. Both are called on the I/O thread.
struct Controls {
  // Answers with why the old configuration stays, or with an empty text.
  std::function<void(std::function<void(const std::string&)>)> reload;
  std::function<void()> start_over;
};

// Answers the requests under kPrefix on a thread of its own, so that a slow one holds up no input.
// It checks no token. The engine must outlive it.
class Api {
 public:
  Api(const Engine& engine, Controls controls) : engine_(engine), controls_(std::move(controls)) {}
  ~Api() { thread_.stop(); }

  // Call it on the I/O thread.
  void handle(const http::Request& request, const http::Respond& respond);

 private:
  void dispatch(const http::Request& request, const http::Respond& respond);

  const Engine& engine_;
  Controls controls_;
  WorkerPool thread_{1};
  std::shared_ptr<TaskQueue> requests_ = thread_.make_queue();
};

http::Response json_response(const boost::json::object& answer, int status = 200);
http::Response error_response(const Error& error);

}  // namespace oddline::api

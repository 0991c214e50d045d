// What a DaemonSet meets: pod logs, and one outage seen from every node.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <list>

#include "tests/end_to_end/harness.h"
#include "tests/sinks/receiver.h"

namespace oddline {
namespace {

std::string setup(const std::string& sink) {
  return "sources: [{type: file, paths: ['pods/*/*/*.log'], stream: pods}]\nstreams: {pods: {key: "
         "container}}\n"
         "sinks: [" +
         sink + "]\n";
}

std::string log_of(const Daemon& daemon, const std::string& pod) {
  const std::string folder = fmt::format("pods/shop_{}_{}/app/", pod, std::string(32, 'a'));
  std::filesystem::create_directories(daemon.folder / folder);
  return folder + "0.log";
}

TEST(Kubernetes, ThreeNodesMakeOneNotificationOfOneOutage) {
  Receiver notified;
  const TempFolder folder;
  const std::uint16_t port = free_port();
  const std::string config = fmt::format(R"(
route: {{receiver: hook, group_by: [cause], group_wait: 0s, group_interval: 1s}}
receivers: [{{name: hook, webhook_configs: [{{url: '{}'}}]}}])",
                                         notified.url());
  const BackgroundProgram alertmanager{
      {test_tool("alertmanager/usr/bin/prometheus-alertmanager"),
       "--config.file=" + folder.write("config", config), "--storage.path=" + folder / "data",
       "--cluster.listen-address=", fmt::format("--web.listen-address=127.0.0.1:{}", port),
       "--log.level=warn"}};

  std::list<Daemon> nodes;
  for (const std::size_t number : {1, 2, 3}) {
    Daemon& node = nodes.emplace_back(setup(fmt::format(
        "{{type: alertmanager, urls: 'http://127.0.0.1:{}', match: {{streams: pods/shop/web}}}}", port)));
    node.start({fmt::format("ODDLINE_HOST_NAME=node-{}", number)});
    node.folder.write(
        log_of(node, fmt::format("web-{}", number)),
        routine_lines(10 * number) +
            fmt::format("FATAL could not write block {} of /mnt/shared/orders: No space left on device\n",
                        4711 * number));
  }
  ASSERT_TRUE(eventually([&] {
    return !notified.requests().empty() && notified.bodies().back().at("alerts").as_array().size() == 3;
  }));
  const auto group = notified.bodies().back();
  EXPECT_FALSE(group.at("commonLabels").as_object().contains("episode"));
  for (const auto& body : notified.bodies()) EXPECT_EQ(body.at("groupKey"), group.at("groupKey"));
}

TEST(Kubernetes, OneLogThatCannotBeReadLeavesTheOtherWorkloadsHealthy) {
  Daemon node(setup("{type: file, path: alerts.jsonl}"));
  node.folder.write(log_of(node, "web-0"), routine_lines(10));
  std::filesystem::create_symlink(node.folder / "docker/ab/ab-json.log", node.folder / log_of(node, "db-0"));
  node.start();
  ASSERT_TRUE(eventually([&] { return node.records() == 10; }));
  node.stop();
  node.start();
  ASSERT_TRUE(eventually([&] { return node.metric("oddline_source_healthy") == 0; }));
  const auto status = node.get("/status");
  EXPECT_EQ(text_at(status, "/sources/0/state"), "quiet");
  EXPECT_EQ(text_at(status, "/streams/0/failing_source"), "file:pods");
  EXPECT_EQ(text_at(status, "/streams/1/name"), "pods/shop/web/app");
  EXPECT_FALSE(status.at("streams").at(1).as_object().contains("failing_source"));
}

}  // namespace
}  // namespace oddline

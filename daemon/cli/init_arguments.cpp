#include <CLI/CLI.hpp>

#include "daemon/cli/commands.h"
#include "daemon/cli/init.h"

namespace oddline {

void add_init_command(CLI::App& app, Action& action) {
  auto options = std::make_shared<InitOptions>();
  CLI::App* command = app.add_subcommand(
      "init", "Find this machine's logs or a folder's, and write a configuration for them");
  CLI::Option* folder =
      command
          ->add_option("DIR", options->folder, "Take the logs in this folder, and group them into services")
          ->type_name("")
          ->check(CLI::ExistingDirectory);
  command
      ->add_option("-c,--config", options->config,
                   "The file to write, or - to print it; by default /etc/oddline/oddline.yaml for root, else "
                   "oddline.yaml")
      ->type_name("FILE");
  command->add_flag("--force", options->force, "Replace that file, and keep the old one as FILE.old");
  command
      ->add_option("--user", options->user, "Who will run the daemon; by default the service's user, or you")
      ->type_name("NAME");
  command
      ->add_option("--root", options->root, "Look for logs under this folder, such as a host's mounted disk")
      ->type_name("DIR")
      ->check(CLI::ExistingDirectory)
      ->excludes(folder);
  command->callback([options, &action] {
    action = [options] {
      init(*options);
      return 0;
    };
  });
}

}  // namespace oddline

#pragma once

#include <string>
#include <vector>

#include "daemon/http/message.h"

// The commands that run the daemon or ask it. Each throws a message for the user if it fails.
namespace oddline {

// Without `config`, the other members make up the configuration.
struct RunOptions {
  std::string config;
  std::vector<std::string> files;  // "-" is standard input.
  std::string tcp;
  std::string udp;
  std::string syslog;
  bool journal = false;
  std::string stream;
  std::string alerts_file;
  std::vector<std::string> alertmanagers;
  std::string http;
  std::string state_dir;

  bool operator==(const RunOptions&) const = default;
};

// Which daemon to ask. Both may be empty.
struct DaemonChoice {
  std::string config;
  std::string state_dir;
};

struct Question {
  DaemonChoice daemon;
  std::string subject;      // The first argument: an id, a line, a duration or a path.
  http::Fields parameters;  // Those of the API request, from the options.
  bool json = false;
  bool csv = false;
  std::string model;  // To ask a trained model's file instead of the daemon.
};

// run_command.cpp
void run_daemon(const RunOptions& options);
void check_config(const std::string& path);

// admin_commands.cpp
void show_status(const Question& question);
void print_sign_in_link(const Question& question);
void reload(const Question& question);
void copy_state(const DaemonChoice& choice, const std::string& backup);  // Whether or not it is running.
void back_up(const Question& question);
void restore(const Question& question);

// episode_commands.cpp
void show_episodes(const Question& question);
void mark_deploy(const Question& question);

// inspect_commands.cpp
void show_incidents(const Question& question);
void explain(const Question& question);
void show_patterns(const Question& question);
void show_terms(const Question& question);
void show_similar(const Question& question);

// feedback_commands.cpp
void mark(const Question& question);
void mute(const Question& question);

}  // namespace oddline

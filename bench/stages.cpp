// What each stage of the pipeline costs for a line. Usage: stage_benchmarks [--benchmark_...] LOG

#include <benchmark/benchmark.h>

#include <deque>
#include <fstream>
#include <iostream>
#include <sstream>

#include "pipeline/parse/record_parser.h"
#include "pipeline/pipeline.h"
#include "pipeline/records/line_splitter.h"
#include "pipeline/records/reader.h"
#include "pipeline/terms/tokenizer.h"
#include "pipeline/text/hash.h"

namespace {

using namespace oddline;

struct Log : RecordConsumer {
  void consume(const Record& record) override {
    const auto keep = [this](std::string_view text) -> std::string_view { return kept.emplace_back(text); };
    records.push_back({.text = keep(record.text),
                       .message = keep(record.message),
                       .program = keep(record.program),
                       .level = record.level});
  }

  std::string bytes;
  std::deque<std::string> kept;
  std::vector<Record> records;
};

// In the pipeline, splitting has just brought a record into the cache.
void for_each_cached(const Log& log, auto visit) {
  for (std::size_t i = 0; i < log.records.size(); ++i) {
    const Record& later = log.records[std::min(i + 16, log.records.size() - 1)];
    for (const std::string_view text : {later.text, later.message}) {
      for (std::size_t at = 0; at < text.size() + 64; at += 64)
        __builtin_prefetch(text.data() + std::min(at, text.size()));
    }
    visit(log.records[i]);
  }
}

void split(const Log& log) {
  LineSplitter splitter({});
  std::string_view rest = log.bytes;
  while (!rest.empty()) {
    if (splitter.next_plain(rest).empty()) benchmark::DoNotOptimize(splitter.next(rest));
  }
}

void parse(const Log& log) {
  RecordParser parser;
  for_each_cached(log, [&](const Record& parsed) {
    Record record{.text = parsed.text, .message = parsed.text};
    parser.parse(record);
    benchmark::DoNotOptimize(record);
  });
}

void shape(const Log& log) {
  Shape shape;
  for_each_cached(log, [&](const Record& record) {
    shape.assign(record.message);
    benchmark::DoNotOptimize(hash_text(shape.padded()));
  });
}

void tokenize(const Log& log) {
  Tokenizer tokenizer;
  TokenizedRecord tokenized;
  for (const Record& record : log.records) tokenizer.tokenize(record, tokenized);
}

template <bool kShortcuts>
void whole(const Log& log) {
  Pipeline pipeline("bench", {.shortcuts = kShortcuts}, UntimedRecords::evenly_spaced);
  Reader({}, "bench").feed(log.bytes, {}, pipeline.input(Role::live));
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  std::ostringstream bytes;
  if (argc != 2 || !(bytes << std::ifstream(argv[1], std::ios::binary).rdbuf())) {
    std::cerr << "usage: stage_benchmarks [--benchmark_...] LOG\n";
    return 2;
  }
  Log log;
  log.bytes = std::move(bytes).str();
  Reader({}, "bench").feed(log.bytes, {}, log);
  for (const auto& [name, stage] : {std::pair{"split", &split},
                                    {"parse", parse},
                                    {"shape", shape},
                                    {"tokenize", tokenize},
                                    {"whole", whole<true>},
                                    {"whole_without_shortcuts", whole<false>}}) {
    benchmark::RegisterBenchmark(name, [&log, run = stage](benchmark::State& state) {
      for ([[maybe_unused]] auto iteration : state) run(log);
      state.counters["per_record"] =
          benchmark::Counter(static_cast<double>(log.records.size()),
                             benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert);
    })->Unit(benchmark::kMillisecond);
  }
  benchmark::RunSpecifiedBenchmarks();
}

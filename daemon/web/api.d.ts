// The parts of docs/api.md that the page reads, and the types that its modules share.

type Kind = "unusual" | "surge" | "silence" | "drop" | "value" | "session";
type Severity = "info" | "warning" | "critical";
type Point = { x: number; y: number };
type Verdict = "normal" | "anomaly";
type Query = Record<string, string>;

interface Term {
  term: string;
  contribution: number;
  frequency: number;
  first_seen?: string;
  /** In UTF-8 bytes. */
  span?: [number, number];
}

/** What the built-in model makes of a line. */
interface Meaning {
  sense: "outage" | "failure" | "outsider" | "harmless";
  score: number;
  bias: number;
  terms: Term[];
  rest: number;
}

/** What has been said of some or all findings of an incident or an episode. */
interface Given {
  answer: Verdict | "muted";
  whole: boolean;
  until?: string;
}

/** A finding that shows why a search found its episode. */
interface Hit {
  incident: string;
  stream: string;
  subject: string;
  title: string;
  text: string;
}

/** What findings and explanations have in common. */
interface Scored {
  text: string;
  reason: string;
  score: number;
  threshold: number;
  bias: number;
  terms: Term[];
  time?: string;
  label?: string;
  program?: string;
  nearest_routine?: string;
  meaning?: Meaning;
  rate?: Rate;
  value?: Measurement;
  session?: Sessions;
}

interface Rate {
  observed: number;
  usual_low: number;
  usual_high: number;
  recent: number[];
}

/** A finding's series before, during and after it. */
interface Course {
  unit: string;
  usual_low: number;
  usual_high: number;
  points: { time: string; value: number }[];
}

interface Measurement extends Rate {
  name: string;
}

interface Sessions {
  key: string;
  step: string;
  missing: string;
  affected: number;
  sessions: number;
  ids: string[];
  steps: string[];
}

interface Explanation extends Scored {
  anomalous: boolean;
  stream: string;
  severity?: Severity;
  verdict?: string;
  watched: string[];
}

interface Finding extends Scored {
  origin: string;
  line: number;
  time: string;
  host?: string;
  pattern: string;
  pattern_kind: Kind;
  level?: string;
  in_force?: Mark;
  chart?: Course;
  pattern_count: number;
  pattern_severity: Severity;
  pattern_last_seen: string;
  subject: string;
  title: string;
  since: string;
  before: string[];
  after: string[];
}

interface Incident extends Finding {
  id: string;
  kind: Kind;
  stream: string;
  state: "open" | "resolved";
  severity: Severity;
  episode: string;
  opened: string;
  last_seen: string;
  count: number;
  others: Finding[];
  omitted: number;
  answers?: Given[];
  muted?: boolean;
  verdict?: Verdict;
  mark?: string;
  similarity?: number;
}

interface Deploy {
  id: string;
  time: string;
  name?: string;
  stream?: string;
}

type EpisodeMember = Pick<Incident, "id" | "stream" | "severity" | "last_seen"> & { began: string };

interface Episode {
  id: string;
  headline: string;
  why: string;
  verdict: string;
  ending?: "recovered" | "no_longer_watched" | "dismissed";
  answers?: Given[];
  hits?: Hit[];
  state: "open" | "resolved";
  severity: Severity;
  began: string;
  last_seen: string;
  streams: string[];
  cause?: { incident: string; subject: string };
  incidents: EpisodeMember[];
  muted?: boolean;
  deploys: Deploy[];
}

interface WholeEpisode extends Episode {
  incidents: (EpisodeMember & Incident)[];
}

interface Activity {
  start: string;
  step_seconds: number;
  counts: number[];
}

interface Pattern {
  id: string;
  stream: string;
  pattern: string;
  example: string;
  count: number;
  routine: boolean;
  first_seen: string;
  last_seen: string;
  trend: Activity;
  in_force?: Mark;
}

interface StreamStatus {
  name: string;
  state: "learning" | "watching";
  records: number;
  patterns: number;
  open_incidents: number;
  format?: string;
  last_record?: string;
  muted_until?: string;
  failing_source?: string;
  watches?: { name: string; watched: number; learning: number }[];
  problem?: string;
}

interface KafkaGroup {
  group: string;
  topic: string;
  partitions: { stream: string; state: string; restored: number; lag?: number; problem?: string }[];
}

interface Status {
  now: string;
  not_ready?: string;
  reload_problem?: string;
  storage: { incidents: number; problem?: string };
  memory?: { problem?: string };
  streams: StreamStatus[];
  sources: { name: string; state: string; lines: number; problem?: string; kafka?: KafkaGroup }[];
  sinks: {
    name: string;
    delivered: number;
    backlog: number;
    dropped: number;
    last_delivery?: string;
    problem?: string;
  }[];
}

interface Mark {
  id: string;
  stream: string;
  verdict: Verdict;
  incident?: string;
  episode?: string;
  streams?: string[];
  findings: string[];
  texts: string[];
  subjects: { id: string; title: string }[];
  effect: string;
  made: string;
  until?: string;
}

/** What a mark or mute is about: findings of an episode or an incident, a pattern, or a line. */
interface About {
  stream: string;
  episode?: string;
  incident?: string;
  findings?: string;
  pattern?: string;
  text?: string;
}

interface MarkPreview {
  mark: Mark;
  other_lines: { stream: string; text: string; count: number }[];
  covered: {
    id: string;
    episode: string;
    subject: string;
    opened: string;
    text: string;
    whole: boolean;
    verdict?: Verdict;
  }[];
  conflicts: (Mark & { text: string })[];
  in_force: Mark[];
  always?: string;
  traffic: { patterns: number; records: number; last_day: number; share: number };
  warning?: string;
}

/** What `scan --html` puts into a report. */
interface ReportData {
  made: string;
  files: string[];
  baselines: string[];
  episodes: Omit<Episode, "deploys">[];
  lines: number;
  incident_count: number;
  streams: (StreamStatus & { activity: Activity; commonest: Pattern[] })[];
  incidents: (Incident & { similar: { id: string; similarity: number }[] })[];
}

/** The questions that both the daemon and a report can answer. */
interface Backend {
  /** Only in a report, where nothing changes and nothing can be changed. */
  report?: ReportData;
  status(): Promise<Status>;
  activity(query: Query): Promise<{ streams: (Activity & { name: string })[] }>;
  deploys(): Promise<{ deploys: Deploy[] }>;
  episodes(
    query: Query,
  ): Promise<{ episodes: Episode[]; next?: number; matching: { critical: number; warning: number } }>;
  episode(id: string): Promise<WholeEpisode>;
  incidents(
    query: Query,
  ): Promise<{ incidents: Incident[]; next?: number; matching?: number; stored: number }>;
  incident(id: string): Promise<Incident>;
  similar(id: string): Promise<{ incidents: Incident[] }>;
  patterns(query: Query): Promise<{ patterns: Pattern[]; notes: string[] }>;
}

interface ViewContext {
  backend: Backend;
  /** The part of the address after the view's name. */
  id: string;
  query: Query;
  /** Aborted when the view is left. */
  signal: AbortSignal;
}

/** It settles once the first answer is drawn. */
type View = (context: ViewContext) => Promise<HTMLElement>;

type Content = Node | string | false | undefined | Content[];

declare const Chart: typeof import("chart.js").Chart;

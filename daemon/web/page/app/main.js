// Draws the frame, and in it the view that the address names.

import { currentRoute, href } from "../app/route.js";
import { daemon } from "../data/daemon.js";
import { reportBackend } from "../data/report.js";
import { isSignedIn, onSessionChange, signOut } from "../data/session.js";
import { button, el, emptyState, link, messageOf, setTitle } from "../parts/dom.js";
import { whenBack } from "../parts/failure.js";
import { withLocalTimes } from "../parts/format.js";
import { staleNotice } from "../parts/live.js";
import { rememberScroll, restoreScroll } from "../parts/scroll.js";
import { episodeView } from "../views/episode.js";
import { episodesView } from "../views/episodes.js";
import { incidentView } from "../views/incident.js";
import { incidentsView } from "../views/incidents.js";
import { marksView } from "../views/marks.js";
import { overviewView } from "../views/overview.js";
import { patternsView } from "../views/patterns.js";
import { signInView } from "../views/sign_in.js";
import { tryLineView } from "../views/try_line.js";

const reportText = document.getElementById("report")?.textContent;
const backend = reportText ? reportBackend(JSON.parse(reportText, withLocalTimes)) : daemon;

/** @type {{name: string, label: string, list: View, single?: View, needsDaemon?: boolean}[]} */
const allTabs = [
  { name: "", label: "Overview", list: overviewView },
  { name: "episodes", label: "Episodes", list: episodesView, single: episodeView },
  { name: "incidents", label: "Incidents", list: incidentsView, single: incidentView },
  { name: "patterns", label: "Patterns", list: patternsView },
  { name: "try", label: "Try a line", list: tryLineView, needsDaemon: true },
  { name: "marks", label: "Marks", list: marksView, needsDaemon: true },
];
const tabs = allTabs.filter((tab) => !(backend.report && tab.needsDaemon));

const header = el("header.top");
const main = el("main");
let leaving = new AbortController();

/** @param {string} current @param {boolean} admitted */
function drawHeader(current, admitted) {
  const links = tabs.map(({ name, label }) =>
    Object.assign(link(href(name), label), { ariaCurrent: name === current ? "page" : null }),
  );
  header.replaceChildren(
    el(
      "div",
      link(href(""), el("span.logo", el("i"), el("i"), el("i")), "oddline"),
      admitted && el("nav", links),
      backend.report ? el("span.quiet", "Report") : admitted && button("Sign out", signOut, "plain"),
    ),
  );
}

async function show() {
  rememberScroll();
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const { name, id, query } = currentRoute();
  const admitted = Boolean(backend.report) || (isSignedIn() && name !== "sign-in");
  const tab = tabs.find((candidate) => candidate.name === name);
  const view = admitted ? (id ? tab?.single : tab?.list) : signInView;
  drawHeader(name, admitted);
  setTitle(tab?.label ?? "");
  main.inert = true;

  let content;
  try {
    content = view ? await view({ backend, id, query, signal }) : emptyState("There is no such page");
  } catch (error) {
    content = emptyState("This cannot be shown", messageOf(error), button("Try again", show));
    whenBack(error, signal, show);
  }
  if (signal.aborted) return;
  main.replaceChildren(content);
  main.inert = false;
  restoreScroll();
}

document.body.append(header, staleNotice, main);
addEventListener("hashchange", show);
if (!backend.report) onSessionChange(show);
show();

// The screen of answers: the latest of each job, all of them, or those that a search finds.

/** @import { Answer } from "./wire" */
import { go, to } from "./address.js";
import { explain, get } from "./api.js";
import { byId, h, patch } from "./dom.js";
import { dateAndTime, SECOND } from "./format.js";
import { formatted } from "./formatted.js";
import { link, segments, titled } from "./widgets.js";
import { prose } from "./words.js";

const TYPING_PAUSE = 200;
/** The least time between fetches that new answers cause. */
const RELOAD_INTERVAL = 3 * SECOND;

const input = byId("search", HTMLInputElement);
const list = byId("answer-list");

/** What is asked for, and how many pages of it. It is replaced and never changed, so a slow answer can tell that it is late. */
let wanted = { search: "", all: false, pages: 0 };
let typing = 0;
let pending = 0;

input.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(searchForTyped, TYPING_PAUSE);
};
// A search that came after the reader's next move would undo it. So a click runs it first, and a new address cancels it.
addEventListener("click", () => typing && searchForTyped(), { capture: true });
addEventListener("hashchange", () => {
  clearTimeout(typing);
  typing = 0;
});

function searchForTyped() {
  go(to.answers(input.value.trim(), wanted.all), { replace: true });
}

/** @param {string} search @param {boolean} all @param {boolean} afresh fetches them even if they are the ones shown */
export function showAnswers(search, all, afresh) {
  if (search !== input.value.trim()) input.value = search;
  if (!afresh && search === wanted.search && all === wanted.all) return;
  /** @type {[boolean, string][]} */
  const scopes = [[false, "Latest of each job"], [true, "All"]];
  patch(byId("answer-scope"), !search && segments("Which answers", scopes, all, (all) => go(to.answers("", all), { replace: true })));
  wanted = { search, all, pages: 1 };
  void load([]);
}

/** Shows new answers soon, unless the reader is searching or has gone on to older ones. */
export function noteNewAnswer() {
  pending ||= setTimeout(() => {
    pending = 0;
    if (!byId("answers").hidden && wanted.pages === 1 && !wanted.search) void load([]);
  }, RELOAD_INTERVAL);
}

/** @param {Answer[]} newer the pages before this one */
async function load(newer, cursor = "0") {
  const asked = (wanted = { ...wanted });
  const { search, all } = asked;
  try {
    const { items, next } = await get("answers", { search, latest: !all && !search, cursor });
    if (asked === wanted) draw([...newer, ...items], next);
  } catch (error) {
    if (asked === wanted && (search || !list.firstChild)) patch(list, h("p.empty", {}, prose(explain(error))));
  }
}

/** @param {Answer[]} answers @param {string} [next] */
function draw(answers, next) {
  const { search } = wanted;
  const older = () => ((wanted = { ...wanted, pages: wanted.pages + 1 }), load(answers, next));
  patch(list,
    answers.map((answer) => card(answer, search)),
    answers.length === 0 && h("p.empty", {}, !search ? "No turn has answered yet." : next ? "No recent answer has these words." : "No answer has these words."),
    next && h("button", { onclick: older }, search ? "Search older answers" : "Show older answers"));
  for (const text of list.querySelectorAll(".formatted")) text.parentElement?.classList.toggle("clipped", text.scrollHeight > text.clientHeight + 1);
}

/** @param {Answer} answer @param {string} search */
function card({ turn, agent, schedule, title, endedAt, partial, blocks }, search) {
  return h(partial ? "article.card.answer.partial" : "article.card.answer", { key: turn },
    h("header", {},
      h("h2", {}, link(schedule ? to.schedule(schedule) : to.agent(agent), titled(schedule ?? agent, title))),
      h("div.controls", {}, h("span.hint", {}, dateAndTime(endedAt)), link(to.turn(turn), `Turn ${turn}`))),
    formatted(turn, blocks, search),
    h("footer", {}, link(to.turn(turn), "Read all of it")));
}

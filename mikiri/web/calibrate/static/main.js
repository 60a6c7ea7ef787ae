import { ask, element } from "/shared/page.js";
import "./cards.js";
import { add } from "./pictures.js";
import { Cancelled, say } from "./stage.js";
import { $, canUndo, changed, on, snapshot, state, undo } from "./state.js";

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (!(event.reason instanceof Cancelled)) say(event.reason.message, "failed");
});

const { draft, path, keys, pad, shots } = await ask("/api/start");
Object.assign(state, { draft, keys, pad });
$("path").textContent = path;
let saved = { draft: snapshot(), note: "" };

function showStatus() {
  const { problem, advice } = state.review;
  const isSaved = saved.draft === snapshot();
  $("status").textContent = problem ?? (isSaved ? saved.note : "Not saved yet.");
  $("status").className = !problem && isSaved ? "good" : "muted";
  $("save").disabled = Boolean(problem);
  $("undo").disabled = !canUndo();
  $("notes").hidden = !advice.length;
  $("advice").replaceChildren(...advice.map((text) => element("li", {}, text)));
}

$("save").onclick = async () => {
  const draft = snapshot();
  const { backup } = await ask("/api/save", { draft: state.draft });
  const kept = backup ? ` The old file is ${backup}.` : "";
  saved = { draft, note: `Saved.${kept} Next: mikiri train ${/\s/.test(path) ? `"${path}"` : path} --host` };
  showStatus();
};
$("edit").onclick = async () => {
  $("toml").value = (await ask("/api/text", { draft: state.draft })).text;
  $("toml-problem").textContent = "";
  $("editor").showModal();
};
$("apply").onclick = async () => {
  try {
    state.draft = (await ask("/api/parse", { text: $("toml").value })).draft;
    $("editor").close();
    await changed();
  } catch (error) {
    $("toml-problem").textContent = error.message;
  }
};
$("close").onclick = () => $("editor").close();
$("undo").onclick = undo;
addEventListener("beforeunload", (event) => saved.draft !== snapshot() && event.preventDefault());
on("review", showStatus);

await changed();
await add(shots);

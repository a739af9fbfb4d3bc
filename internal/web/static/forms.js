// Sends forms and buttons to the JSON API. The markup says how:
//
//   data-api="PATCH /api/v1/…"  the request; a submit button's overrides its form's
//   data-body                   a button's JSON
//   data-confirm, data-because  a question to ask first
//   data-then="/runs/{run_id}"  where to go, filled in from the answer; otherwise the page is refreshed
//   data-done                   what to say afterwards
//   data-undo="POST /api/v1/…"  the request that an Undo button beside that makes
//   data-conflict="/review/3"   where to see what another tab did, if that is why the request is refused
//
// A control's name is its path in the JSON, and it is sent only if the user has
// changed it, or it has data-always. data-as="lines" makes an array of its text,
// data-as="json" takes it as written, data-as="json-or-text" does so if it is
// JSON, and data-scale multiplies a number.
import { $, $$, on, toast } from "./dom.js";
import { droppedBytes } from "./drop.js";
import { api, Problem } from "./http.js";
import { refresh } from "./live.js";

on("click", "button[data-api]", async (button) => {
  if (button.form && button.type === "submit") return;
  if (button.dataset.confirm && !(await confirmed(button))) return;
  whileBusy(button, async () => finish(button.dataset, await call(button, button.dataset.body))).catch((e) => showRefusal(button, e));
});

function showRefusal(button, problem) {
  const { conflict } = button.dataset;
  if (conflict && problem.status === 409) goTo(conflict, `Nothing was changed. ${problem.message}`);
  else toast(problem.message);
}

// goTo loads a page, which then shows a toast.
function goTo(url, text, undo) {
  if (text) sessionStorage.toast = JSON.stringify({ text, undo });
  if (url === "/" && location.pathname !== "/" && sessionStorage.library) {
    sessionStorage.returning = true;
    url = JSON.parse(sessionStorage.library).url;
  }
  location.assign(url);
}

on("submit", "form[data-api]", (form, event) => {
  event.preventDefault();
  const button = event.submitter ?? $("button:not([type])", form);
  clearProblem(form);
  whileBusy(button, async () => {
    const own = button.dataset.api ? button : form;
    const submission = { body: collect(form), answer: null };
    // On "sending" a module may change the body, or set a problem to send nothing.
    // A module that cancels "answered" shows the answer in its own way.
    const announce = (type) => button.dispatchEvent(new CustomEvent(type, { detail: submission, bubbles: true, cancelable: true }));
    announce("sending");
    if (submission.problem) throw submission.problem;
    submission.answer = await call(own, encode(submission.body));
    if (!announce("answered")) return;
    await finish(own.dataset, submission.answer);
    if (own.dataset.then) return;
    form.closest("dialog")?.close();
    form.reset();
  }).catch((problem) => showProblem(form, problem));
});

function call(element, body) {
  const [method, url] = element.dataset.api.split(" ");
  return api(method, url, body);
}

export async function whileBusy(button, work) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  try {
    await work();
  } finally {
    button.ariaBusy = null;
  }
}

async function finish({ then, done, undo }, answer) {
  if (then) {
    const lookUp = (_, path) => encodeURIComponent(path.split(".").reduce((value, key) => value?.[key], answer) ?? "");
    goTo(then.replace(/\{(.+?)\}/g, lookUp).replace(/(.)\/$/, "$1"), done, undo);
    // The button stays busy while the next page loads, so that a double click acts once.
    return new Promise((resolve) => setTimeout(resolve, 3000));
  }
  await refresh();
  if (done) toast(done, undo);
}

// confirmed asks a button's question.
export function confirmed(button) {
  const dialog = $("#confirm");
  $("h2", dialog).textContent = button.dataset.confirm;
  $("p", dialog).textContent = button.dataset.because;
  $("[value=yes]", dialog).textContent = button.ariaLabel ?? button.textContent;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

// Written keeps JSON as its author wrote it. Parsing would round long numbers and reorder keys.
class Written {
  constructor(control) {
    try {
      JSON.parse(control.value);
    } catch (error) {
      throw new Problem(`This is not JSON: ${error.message}`, control.name);
    }
    this.text = control.value;
  }
}

function encode(value) {
  if (value instanceof Written) return value.text;
  if (value?.constructor !== Object) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}:${encode(member)}`)}}`;
}

// collect returns the body that a form would send.
export function collect(form) {
  const body = {};
  for (const control of $$("[name]:enabled:not([type=radio])", form).filter(isSent)) {
    const bytes = droppedBytes(control);
    const path = (bytes ? `${control.name}_base64` : control.name).split(".");
    const last = path.pop();
    path.reduce((object, key) => (object[key] ??= {}), body)[last] = bytes ?? valueOf(control);
  }
  return body;
}

function isSent(control) {
  if ("always" in control.dataset || control.type === "hidden") return true;
  if (control.type === "checkbox") return control.checked !== control.defaultChecked;
  if (control.options) return !control.selectedOptions[0].defaultSelected;
  return control.value !== control.defaultValue;
}

function valueOf(control) {
  const { as, scale } = control.dataset;
  if (as === "json") return new Written(control);
  if (as === "json-or-text") {
    try {
      return new Written(control);
    } catch {
      return control.value;
    }
  }
  if (as === "lines") return control.value.split("\n").map((line) => line.trim()).filter(Boolean);
  if (control.type === "checkbox") return control.checked;
  if (control.type === "number") return scale ? Math.round(control.value * scale) : Number(control.value);
  return control.value;
}

// showProblem puts a refusal beside the control that it names, or else at the form's end.
function showProblem(form, { message, field = "" }) {
  const name = field.replace(/^crawler\.|_base64$|\.\d+$/g, "");
  const control = $$("[name]:enabled:not([type=hidden])", form).find((c) => c.name === name);
  const note = Object.assign(document.createElement("p"), { className: "error", role: "alert", textContent: inFormsWords(form, message, control) });
  note.id = `problem-${$$("form").indexOf(form)}`;
  note.dataset.keep = "";
  if (!control) return form.append(note);
  const holder = control.closest(".field");
  if (holder) holder.append(note);
  else (control.closest(".actions") ?? control).after(note);
  control.closest("details")?.setAttribute("open", "");
  control.ariaInvalid = "true";
  control.setAttribute("aria-describedby", note.id);
  control.focus();
}

// inFormsWords puts the labels of a form's controls in place of the API's names for them.
function inFormsWords(form, message, atFault) {
  for (const control of $$("[name]:not([type=hidden], [type=radio])", form)) {
    const ownText = [...(control.labels[0]?.childNodes ?? [])].find((node) => node.data?.trim());
    const label = control.ariaLabel ?? ownText?.data.trim();
    const name = control.name.split(".").pop();
    if (!label) continue;
    // A name that is a plain word is taken for the field only at the start of its own message.
    if (name.includes("_")) message = message.replace(new RegExp(`(\\w+\\.)*\\b${name}\\b`, "gi"), () => `“${label}”`);
    else if (control === atFault) message = message.replace(new RegExp(`^(\\w+\\.)*${name}(\\.\\d+)?(?=:)`, "i"), () => label);
  }
  return message;
}

function clearProblem(form) {
  $(".error", form)?.remove();
  for (const name of ["aria-invalid", "aria-describedby"]) $(`[${name}]`, form)?.removeAttribute(name);
}

// Radio buttons named "pane" choose which of a form's fieldsets is shown and sent.
function showPane(form) {
  for (const pane of $$("[data-pane]", form)) pane.disabled = pane.dataset.pane !== $("[name=pane]:checked", form).value;
}

on("change", "[name=pane]", (radio) => showPane(radio.form));
on("reset", "form", (form) => {
  clearProblem(form);
  setTimeout(showPane, 0, form); // The event comes before the values are reset.
});
// A browser restores radio buttons when the user comes back.
addEventListener("pageshow", () => $$("form").forEach(showPane));

const { text, undo } = JSON.parse(sessionStorage.toast ?? "{}");
sessionStorage.removeItem("toast");
if (text) toast(text, undo);

// An asset's buttons. They are all disabled from a press until the page shows its effect.

async function act(button) {
  const { action, confirm: question, then } = button.dataset;
  const [controls, refused, saving, note, fault] = ["controls", "refused", "saving", "note", "fault"].map(
    (id) => document.getElementById(id),
  );
  if (controls.disabled || (question && !confirm(question))) return;
  const focused = document.activeElement;
  [controls.disabled, refused.hidden, saving.textContent, leaving] = [true, true, "Saving…", Boolean(then)];
  const body = JSON.stringify({ note: note.value, fault: fault?.value ?? "" });
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body };
  const response = await fetch(`asset/${action}${location.search}`, request).catch(() => null);
  if (response?.ok && then) return location.assign(then);
  if (response?.ok) [note, fault].forEach((input) => input && (input.value = ""));
  else refused.textContent = response ? await response.text() : "The server did not answer. See below whether it was saved.";
  await Promise.all(parts.map(refresh).slice(0, 1));
  [controls.disabled, refused.hidden, saving.textContent, leaving] = [false, Boolean(response?.ok), response?.ok ? "Saved." : "", false];
  focused.focus({ preventScroll: true });
}

// The second click of a double click would press whatever has taken the button's place.
document.addEventListener("click", ({ target, detail }) => target.matches("[data-action]") && detail < 2 && act(target));
document.addEventListener("keydown", ({ target, key, repeat, isComposing }) => {
  if (key === "Enter" && !repeat && !isComposing && target.matches("#note, #fault")) act(target.nextElementSibling);
});
// The Back button may bring back a page as it was left: busy, and out of date.
addEventListener("pageshow", (event) => event.persisted && location.reload());

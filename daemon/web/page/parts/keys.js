/**
 * Binds single keys until `signal` aborts. They rest while someone types, or a dialog is open.
 * @param {AbortSignal} signal @param {Record<string, () => unknown>} actions
 */
export function bindKeys(signal, actions) {
  /** @param {KeyboardEvent} event */
  function act(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    if (document.querySelector(":is(input, textarea, select):focus, dialog[open], main[inert]")) return;
    event.preventDefault();
    if (!event.repeat) actions[event.key]();
  }
  addEventListener("keydown", act, { signal });
}

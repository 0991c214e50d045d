// The token lives in local storage, which, unlike a cookie, no other site or port can make the browser send.

const KEY = "oddline.token";
const changes = new EventTarget();

export const token = () => localStorage.getItem(KEY) ?? "";
export const isSignedIn = () => token() !== "";

/** @param {string} value */
export function signIn(value) {
  localStorage.setItem(KEY, value);
  changes.dispatchEvent(new Event("change"));
}

export function signOut() {
  localStorage.removeItem(KEY);
  changes.dispatchEvent(new Event("change"));
}

/** Also hears of other tabs. @param {() => void} listener */
export function onSessionChange(listener) {
  changes.addEventListener("change", listener);
  addEventListener("storage", listener);
}

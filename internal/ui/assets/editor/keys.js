const listKeys = /^(Arrow\w+|Home|End|Page\w+|\S)$/;

/**
 * A closed list takes another value at an arrow key or a letter, which would edit the draft unasked.
 * Space, Enter and Alt+Down still open it.
 * @param {KeyboardEvent} event
 */
export function guardClosedList(event) {
  const plain = !event.altKey && !event.ctrlKey && !event.metaKey;
  if (plain && event.target instanceof HTMLSelectElement && listKeys.test(event.key)) event.preventDefault();
}

/** Which way a key goes through the history, if any. @param {KeyboardEvent} event */
export function historyKey(event) {
  if (event.altKey || !(event.ctrlKey || event.metaKey)) return "";
  const key = event.key.toLowerCase();
  if (key === "z") return event.shiftKey ? "redo" : "undo";
  return key === "y" && event.ctrlKey ? "redo" : "";
}

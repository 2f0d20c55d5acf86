// A hidden page lives on, and keeps the keyboard if the tab in front of it does not take it.

let isHidden = false;
/** What gets the keyboard when the page next has it. A click that brings the keyboard moves it on afterwards. */
let heir: HTMLElement | null = null;

window.addEventListener('focus', handOver);
// Whoever leaves the page from a text box goes on there. A button must not get an Enter by surprise.
document.addEventListener('focusout', ({ target }) => {
  if (!(target instanceof HTMLTextAreaElement)) return;
  heir = target;
  // Only after this event does it show whether the keyboard has left the page.
  setTimeout(() => {
    if (hasKeyboard() && heir === target) heir = null;
  });
});

export function takesKeys(): boolean {
  return !isHidden;
}

export function setVisible(isVisible: boolean): void {
  isHidden = !isVisible;
  if (isHidden && document.activeElement instanceof HTMLElement) document.activeElement.blur();
  handOver();
}

/** Focuses an element as soon as the page has the keyboard, which may be before or after it is drawn. Returns the undo. */
export function offerKeyboard(element: HTMLElement): () => void {
  heir = element;
  handOver();
  return () => {
    if (heir === element) heir = null;
  };
}

function hasKeyboard(): boolean {
  return !isHidden && document.hasFocus();
}

function handOver(): void {
  // Focusing would take the keyboard from another part of the window.
  if (!hasKeyboard()) return;
  heir?.focus({ preventScroll: true });
  heir = null;
}

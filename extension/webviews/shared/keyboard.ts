// A hidden page lives on, and keeps the keyboard if the tab in front of it does not take it.

let isHidden = false;
/** What gets the keyboard when the page next has it. A click that brings the keyboard moves it on afterwards. */
let heir: HTMLElement | null = null;

window.addEventListener('focus', handOver);

export function takesKeys(): boolean {
  return !isHidden;
}

export function setVisible(isVisible: boolean): void {
  isHidden = !isVisible;
  const { activeElement, body } = document;
  if (isHidden && activeElement instanceof HTMLElement && activeElement !== body) {
    heir = activeElement;
    heir.blur();
  }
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

function handOver(): void {
  // Focusing would take the keyboard from another part of the window.
  if (isHidden || !document.hasFocus()) return;
  heir?.focus({ preventScroll: true });
  heir = null;
}

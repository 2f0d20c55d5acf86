import type { Locator } from 'playwright-core';
import { waitFor } from '../wait';

/** For a text that shows so briefly that a poll could miss it. Returns a wait for it to have shown. */
export async function watchFor(root: Locator, text: string): Promise<() => Promise<unknown>> {
  const state = await root.evaluateHandle((element, wanted) => {
    const noted = { hasShown: false };
    new MutationObserver(() => {
      noted.hasShown ||= element.textContent.includes(wanted);
    }).observe(element, { subtree: true, childList: true, characterData: true });
    return noted;
  }, text);
  return () => waitFor(`"${text}" to have shown`, () => state.evaluate(({ hasShown }) => hasShown));
}

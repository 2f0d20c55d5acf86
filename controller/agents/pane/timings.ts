/** How long the providers' terminals take to react, and how long people do. */
export const PANE_TIMINGS = {
  /** A dialog drops keys in its first moments, so that a person who is typing does not answer it. */
  dialogOpeningMs: 300,
  /** Some keys change nothing on the screen, so the next one follows after this in any case. */
  keyEffectMs: 1500,
  /** A paste that has not shown after this may still be on its way, so it is never repeated. */
  pasteShowsMs: 4000,
  /** A large image is decoded and scaled before it shows. */
  imageShowsMs: 15_000,
  /** A person who pressed a key more recently than this may be about to press another. */
  typingPauseMs: 3000,
  /** An Enter that was lost is pressed again only if nobody has typed for this long. */
  untouchedMs: 2000,
  /** How long the first mail waits for genie's tools, once the agent has started. */
  toolsLoadMs: 10_000,
  /** A start-up key that changed nothing is pressed again after this. */
  setupRetryMs: 2000,
  /** How long the space that keeps an interrupted prompt may take to show, and the screen to rest after the turn. */
  fillerMs: 500,
  /** Two Escs closer than this would open Claude Code's rewind menu. */
  escapeGapMs: 1500,
};

import type { Genie } from '../genie';

/** `target` is the node of the row that was clicked, or an agent's id; from the palette there is none. */
export type Run = (genie: Genie, target: unknown) => Promise<void>;

export interface Command {
  run: Run;
  /** It only looks, so it also runs in an untrusted workspace. */
  readOnly?: true;
  /** It runs without a controller. The others first offer to start one that is down. */
  offline?: true;
  /** It answers a row of Needs You, so a click on a row that has just gone must not offer the others. */
  answers?: true;
}

import type { ProviderName } from './agents';

/** A provider that can be named with the settings in force. */
export interface ProviderView {
  name: ProviderName;
  /** Its program is on this host. */
  isInstalled: boolean;
  installHint: string;
  /** An agent gets it unless the request or the role names another. */
  isDefault: boolean;
  /** The setting `wishes.reviewer.provider` names it. */
  isReviewer: boolean;
  /** False for the shell. */
  converses: boolean;
  /** Genie sees each of its calls before it runs, as a wish and the council need. */
  isGuarded: boolean;
  hasSandbox: boolean;
}

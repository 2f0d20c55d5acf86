import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { GenieError, messageOf } from '../../../protocol/errors';
import { AGENTS, findEntry, HEARTBEAT, SOUL } from './identity-files';

/** Comments alone, so that a fresh folder changes nothing until it is filled in. */
const TEMPLATES = {
  [SOUL]: `<!-- Below this comment, say what the agent is for and which principles it keeps to.
     The text goes into its system prompt. -->
`,
  [HEARTBEAT]: `<!-- Below this comment, list what the agent checks in each round of a loop, and when it is finished.
     With "heartbeat" in AGENTS.md, genie sends it this list whenever it has rested that long. -->
`,
  [AGENTS]: `---
# description: What it does, in a line
# provider: claude          # or codex
# model: sonnet
# permissionMode: acceptEdits
# team: auth-fix
# skill: review
# color: blue
# promptMode: append        # "system" replaces the provider's own system prompt
# heartbeat: 600            # seconds
# permissions:
#   allow: ["Bash(npm test:*)"]
#   deny: ["Bash(git push:*)"]
---

<!-- Below this comment, say how the agent works and when it stops.
     For a built-in role, text here replaces the built-in instructions. -->
`,
};

/** Writes the identity files that a folder lacks, and never touches one that is there. */
export function scaffold(folder: string): { created: string[]; kept: string[] } {
  const created: string[] = [];
  const kept: string[] = [];
  try {
    mkdirSync(folder, { recursive: true });
    for (const [name, text] of Object.entries(TEMPLATES)) {
      const existing = findEntry(folder, name);
      if (!existing) writeFileSync(path.join(folder, name), text, { flag: 'wx' });
      (existing ? kept : created).push(path.basename(existing ?? name));
    }
  } catch (error) {
    throw new GenieError(
      'invalid_folder',
      `The identity files can't be written to ${folder} (${messageOf(error)}). Make it a writable folder.`,
    );
  }
  return { created, kept };
}

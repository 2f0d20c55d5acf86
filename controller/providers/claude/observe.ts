import type { PermissionMode } from '../../../protocol/agents';
import { findInputBox } from '../input-box';
import { endsInKeyHint, keyTowards, readMenu, textAbove } from '../menu';
import type { PaneView } from '../provider';
import type { ScreenReading } from '../screen-reading';
import type { Dialog } from '../../domain/provider-signals';
import type { StatusFile } from './status-file';

const TRUST_DIALOG = /^Trust this (folder|repository)\?/;
/** The row above a question; it changes as options are ticked. */
const QUESTION_TABS = /^Ask( · | {2}).*\n/;
const PAUSED = /^Claude Code (is|has been) suspended\. Run `fg`/;
/** The first row of the list under the input box. */
const SUBAGENT_LIST = /^\s*[●◯⏺] main\b/;
const VIM_MODE = /^\s*-- [A-Z ]+ --/;
/** How the line under the input box names each mode. Hooks call manual mode `default`. */
const MODE_LABELS: [string, PermissionMode][] = [
  ['⏸ plan mode on', 'plan'],
  ['⏸ manual mode on', 'default'],
  ['⏵⏵ accept edits on', 'acceptEdits'],
  ['⏵⏵ auto mode on', 'auto'],
  ['⏵⏵ bypass permissions on', 'bypassPermissions'],
];

/** The status file says what Claude Code does; the screen adds the dialog, and stands in where the file is absent. */
export function observe({ screen, trusted }: PaneView, status: StatusFile | null): ScreenReading {
  const lines = screen.text.split('\n');
  const box = findInputBox(screen, '❯');
  const isPaused = lines.slice(box?.bottom).some((line) => PAUSED.test(line));
  const seen = {
    isPaused,
    listsSubagents: box !== null && lines.slice(box.bottom).some((line) => SUBAGENT_LIST.test(line)),
    asksToEndSubagents: lines.some((line) => line.trimEnd().endsWith('to stop background agents')),
    background: status?.status === 'shell',
    dialog: null,
    inputBox: box && !isPaused ? box.state : 'hidden',
    draft: box?.draft,
    isInserting:
      box !== null && lines.slice(box.bottom).some((line) => line.trimStart().startsWith('-- INSERT --')),
    mode: box ? modeIn(lines.slice(box.bottom)) : undefined,
  } as const;

  const isWaiting = status?.status === 'waiting' || (!status?.status && !box && endsInKeyHint(lines));
  if (isWaiting) {
    // With a draft in the box, the dialog shows above it.
    const above = lines.slice(0, box?.top);
    const menu = readMenu(above, screen.width);
    const dialog: Dialog = {
      reason: reasonFor(status?.waitingFor),
      text: (menu?.text ?? textAbove(above, above.length)).replace(QUESTION_TABS, ''),
      options: menu?.options ?? [],
    };
    const setupKey =
      trusted && !status && menu && TRUST_DIALOG.test(menu.text)
        ? keyTowards(menu, /^Yes, I trust/)
        : undefined;
    return { ...seen, state: 'waiting', dialog, selected: menu?.selected ?? undefined, setupKey };
  }
  if (status?.status === 'busy') return { ...seen, state: 'busy' };
  if (!box) return { ...seen, state: 'unknown' };
  if (status?.status) return { ...seen, state: 'resting' };
  const footer = lines.slice(box.bottom).join('\n');
  return { ...seen, state: footer.includes('esc to interrupt') ? 'busy' : 'booting' };
}

/** The narrowest that shows, so that the text of a status line can't widen it. */
function modeIn(footer: string[]): PermissionMode | undefined {
  return MODE_LABELS.find(([label]) =>
    footer.some((line) => line.replace(VIM_MODE, '').trimStart().startsWith(label)),
  )?.[1];
}

function reasonFor(waitingFor: string | undefined): Dialog['reason'] {
  if (waitingFor === 'permission prompt') return 'approval';
  return waitingFor === 'input needed' ? 'question' : 'dialog';
}

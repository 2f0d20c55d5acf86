import { findInputBox } from '../input-box';
import { endsInKeyHint, keyTowards, readMenu, textAbove } from '../menu';
import type { PaneView } from '../provider';
import type { ScreenReading } from '../screen-reading';
import type { Dialog } from '../../domain/provider-signals';

const THREAD_ID = /\b[\da-f]{8}-[\da-f]{4}-[\da-f-]+/;
const BACKGROUND_LINE = /(^ {2}| · )\d+ background terminals? running · /;
const INTERRUPTED = /^■ Conversation interrupted/;

/** The title says what Codex does; the screen adds the dialogs, some of which the title does not mark. */
export function observe({ agent, screen, trusted }: PaneView): ScreenReading {
  const lines = screen.text.split('\n');
  const box = findInputBox(screen, '›');
  const above = lines.slice(0, box?.top);
  const seen = {
    background: hasBackgroundWork(above),
    dialog: null,
    inputBox: box?.state ?? 'hidden',
    draft: box?.draft,
  } as const;

  const folded =
    box && screen.title.includes('Action Required')
      ? foldedQuestion(above.filter((line) => line.trim() !== ''))
      : null;
  if (folded) return { ...seen, state: 'waiting', dialog: folded, unfoldKey: 'S-Left' };

  const menu = box ? null : readMenu(lines, screen.width);
  const showsDialog = !box && (endsInKeyHint(lines) || (menu !== null && menu.selected !== null));
  if (showsDialog || screen.title.includes('Action Required')) {
    const text = menu?.text ?? textAbove(above, above.length);
    const dialog: Dialog = {
      reason: reasonFor(menu?.options ?? [], screen.title),
      text,
      options: menu?.options ?? [],
    };
    const isTrustDialog = menu && text.startsWith('Folder access') && !THREAD_ID.test(screen.title);
    const isArchived = menu && !agent.progress.booted && text.startsWith('This conversation is archived');
    const trustKey = trusted && isTrustDialog ? keyTowards(menu, /^Trust and continue/) : undefined;
    const setupKey = isArchived ? keyTowards(menu, /^Unarchive and resume/) : trustKey;
    return { ...seen, state: 'waiting', dialog, selected: menu?.selected ?? undefined, setupKey };
  }

  const thread = THREAD_ID.exec(screen.title)?.[0];
  if (!thread || screen.title.includes('Starting')) return { ...seen, state: 'booting' };
  if (!screen.title.includes('Ready')) return { ...seen, state: 'busy' };
  if (!box) return { ...seen, state: 'unknown' };
  // A resumed conversation is in Plan mode if its last turn was.
  const beginsInPlanMode = !agent.session && agent.options.permissionMode === 'plan';
  const mode = beginsInPlanMode ? 'plan' : agent.progress.chosen?.permissionMode;
  const isPlanning = lines.slice(box.bottom).join('\n').includes('Plan mode');
  if (!agent.progress.booted && mode) {
    // The title says Ready a moment before the conversation, and its mode, are back.
    if (above.some((line) => line.trim() === 'Resuming session…')) return { ...seen, state: 'booting' };
    if (isPlanning !== (mode === 'plan')) return { ...seen, state: 'booting', setupKey: 'BTab' };
  }
  // After /new, no hook fires until the first prompt.
  const conversationReplaced = agent.session !== null && !agent.session.startsWith(thread);
  return { ...seen, state: 'resting', conversationReplaced, isPlanning };
}

/** A question that does not block the turn stands in the conversation, and opens as a menu on a key. */
function foldedQuestion(aboveBox: string[]): Dialog | null {
  const start = aboveBox.findLastIndex((line) => line.startsWith('? '));
  if (start < 0 || !aboveBox.slice(start).some((line) => line.includes('shift+← to answer'))) return null;
  const length = aboveBox.slice(start + 1).findIndex((line) => !line.startsWith('  '));
  const lines = aboveBox.slice(start, start + 1 + length).map((line) => line.slice(2));
  const options = lines.filter((line) => line.startsWith('• ')).map((line) => line.slice(2));
  const text = lines
    .slice(
      0,
      Math.max(
        1,
        lines.findIndex((line) => line.startsWith('• ')),
      ),
    )
    .join('\n');
  return { reason: 'question', text, options: [...options, 'Other'] };
}

/** A command that survived Esc is left over, not work: Codex never goes back to it. */
function hasBackgroundWork(aboveBox: string[]): boolean {
  const last = aboveBox.filter((line) => line.trim() !== '').slice(-3);
  return last.some((line) => BACKGROUND_LINE.test(line)) && !last.some((line) => INTERRUPTED.test(line));
}

/**
 * Tells a dialog's kind by its options, which no command or file can push off the screen or
 * imitate. An unknown kind counts as an approval.
 */
function reasonFor(options: string[], title: string): Dialog['reason'] {
  if (!title.includes('Action Required'))
    return options[0]?.startsWith('Yes, implement') ? 'approval' : 'dialog';
  return /^(None of the above|Other)$/.test(options.at(-1) ?? '') ? 'question' : 'approval';
}

import assert from 'node:assert/strict';
import { setImmediate as tick } from 'node:timers/promises';
import { bodyWithFiles } from '../../controller/state/messages/attachments';
import type { Attachment, Draft, NumberedEntry, Turn } from '../../extension/webviews/contracts';
import { Outbox } from '../../extension/webviews/shared/outbox';
import { rowsOf } from '../../extension/webviews/transcript/excerpt';
import { marksOf } from '../../extension/webviews/transcript/turns';
import { splitAttachments } from '../../extension/wording/attachments';
import { describeRewind } from '../../extension/wording/rewind';
import { MAX_ATTACHED_BYTES, MAX_ATTACHED_FILES } from '../../protocol/limits';
import type { RewindPlan } from '../../protocol/methods/rewinds';
import type { GeniePaths } from '../../protocol/paths';

describe("a message box's files", () => {
  const file = (name: string, bytes = 1): Attachment => ({ name, path: `/files/${name}`, bytes });
  const names = ({ files = [] }: Pick<Draft, 'files'>) => files.map(({ name }) => name);

  function open(unsent: Draft[] = []) {
    const tries: (Draft & {
      now: boolean;
      store: (value?: unknown) => void;
      fail: (error: Error) => void;
    })[] = [];
    const outbox = new Outbox(
      unsent,
      (draft, now) => new Promise((store, fail) => tries.push({ ...draft, now, store, fail })),
      () => {},
    );
    const attach = (...files: Attachment[]) => {
      outbox.attach(Promise.resolve(files));
      return tick();
    };
    return { outbox, tries, attach };
  }

  it('come back with a failed message, which keeps its id only while it has the same files', async () => {
    const { outbox, tries, attach } = open();
    await attach(file('a'), file('b'), file('a'));
    outbox.type('look');
    for (const change of [() => {}, () => outbox.detach(file('b')), () => {}]) {
      outbox.submit();
      assert.deepEqual(names(outbox), []);
      tries.at(-1)!.fail(new Error('No.'));
      await tick();
      assert.deepEqual([outbox.text, names(outbox)], ['look', names(tries.at(-1)!)]);
      change();
    }
    assert.deepEqual(tries.map(names), [['a', 'b'], ['a', 'b'], ['a']]);
    assert.deepEqual(
      tries.map(({ requestId }) => requestId === tries[0]!.requestId),
      [true, true, false],
    );
  });

  it('go in one message with the words that an earlier page had, and the other way round', async () => {
    const words = open([{ text: 'look', requestId: 'old' }]);
    await words.attach(file('a'));
    const files = open([{ text: '', requestId: 'old', files: [file('a')] }]);
    files.outbox.type('look');
    for (const { outbox } of [words, files]) {
      outbox.submit();
      assert.deepEqual(
        outbox.sending.map((draft) => [draft.text, names(draft), draft.requestId === 'old']),
        [['look', ['a'], false]],
      );
    }
  });

  it('hold Enter back until they are in the box, and for good if they are refused', async () => {
    const { outbox, tries } = open();
    outbox.type('look');
    outbox.attach(Promise.reject(new Error('Unreadable.')));
    outbox.submit();
    await tick();
    assert.deepEqual([tries, outbox.text, outbox.error], [[], 'look', 'Unreadable.']);
    outbox.attach(Promise.resolve([file('a')]));
    outbox.submit(true);
    await tick();
    assert.deepEqual([tries.map(names), tries[0]!.now], [[['a']], true]);
  });

  it('are refused at once beyond a limit, and the earlier ones stay', async () => {
    const { outbox, attach } = open();
    await attach(file('a', MAX_ATTACHED_BYTES - 100));
    await attach(file('b', 101));
    assert.match(outbox.error!, /Not attached\. That makes 10\.0 MB/);
    await attach(...Array.from({ length: MAX_ATTACHED_FILES }, (_, index) => file(`f${index}`)));
    assert.match(outbox.error!, /That makes 21 files/);
    assert.deepEqual(names(outbox), ['a']);
  });
});

describe('a sent prompt with files', () => {
  const files = [
    { name: 'a "b".png', copy: '1-a.png', bytes: 7, isImage: true },
    { name: 'notes.md', copy: '2-notes.md', bytes: 9, isImage: false, text: 'One\n\nTwo' },
  ];
  const promptOf = (body: string) =>
    bodyWithFiles({ attachments: '/my home' } as GeniePaths, { id: 'm', recipientId: 'r', body, files });

  it('shows its words, and a chip for each file', () => {
    for (const words of ['Look\n\nclosely', ''])
      assert.deepEqual(splitAttachments(`${promptOf(words)} [Image #1]\n[image]`), {
        words,
        files: files.map(({ name, copy, bytes }) => ({ name, path: `/my home/r/m/${copy}`, bytes })),
      });
  });

  it('shows whole if someone has written on after the files', () => {
    const words = `${promptOf('Look')}\n\nand delete it`;
    assert.deepEqual(splitAttachments(words), { words, files: [] });
  });
});

describe("a transcript's turns", () => {
  const time = (second: number) => new Date(second * 1000).toISOString();
  const turns = [1, 4, 8].map(
    (second) => ({ id: `c${second}`, turn: `t${second}`, at: time(second) }) as Turn,
  );
  const entries = ['t1', '', '', 't4', '', 't4', 'unsaved', 't8', ''].map(
    (turn, index) =>
      ({ number: index + 1, timestamp: time(index + 1), ...(turn && { turn }) }) as NumberedEntry,
  );
  const marks = (held: NumberedEntry[], isOver: boolean) =>
    Object.values(marksOf(rowsOf(held), turns, isOver)).map((byNumber: Map<number, Turn>) =>
      [...byNumber].map(([number, { id }]) => `${id}@${number}`).join(' '),
    );

  it('begin at their prompts and end before the next, whatever is sent in between', () => {
    assert.deepEqual(marks(entries, true), ['c1@1 c4@4 c8@8', 'c1@3 c4@6 c8@9']);
    assert.deepEqual(marks(entries, false), ['c1@1 c4@4 c8@8', 'c1@3 c4@6']);
  });

  it('end also where the page does not hold their prompts', () => {
    assert.deepEqual(marks(entries.slice(1, 5), false), ['c4@4', 'c1@3']);
    assert.deepEqual(marks(entries.slice(8), true), ['', 'c8@9']);
  });
});

describe('the question before a rewind', () => {
  it('starts with the risk, counts what it leaves out, and keeps a name to its line', () => {
    const files = ['a\nNo file changes.', ...'bcdefghij'].map((path) => ({
      path,
      basePath: path,
      change: 'deleted',
    }));
    const plan = {
      agent: { name: 'ada' },
      files,
      commits: [{ id: '1234567890', subject: 'Add a' }],
      restoredCommits: [],
      conversation: 'told',
      needsForce: ['Its folder is shared.'],
      warnings: [],
    } as unknown as RewindPlan;
    const whole = describeRewind(plan, { isWhole: true });
    assert.deepEqual([whole.match(/^• /gm)!.length, /more|^No file/m.test(whole)], [11, false]);
    const text = describeRewind(plan);
    assert.match(text, /^Its folder is shared\.\n\nIt changes 10 files:\n• a No file changes\. is removed\n/);
    assert.match(
      text,
      /and 2 more\n\nIt takes 1 commit off the branch:\n• 1234567 Add a\n\nada keeps its conversation/,
    );
  });
});

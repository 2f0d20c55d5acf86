import fc from 'fast-check';
import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Conversation } from '../../controller/history/transcripts/conversation';
import { EntryIndex } from '../../controller/history/transcripts/entry-index';
import { Filter } from '../../controller/history/transcripts/filter';
import { growthSince } from '../../controller/history/transcripts/growth';
import { endOf } from '../../controller/domain/log-reader';
import { lastEntries, readPage } from '../../controller/history/transcripts/selection';
import type { Entry, Stretch } from '../../protocol/transcripts';
import { PROVIDERS, useSandbox } from '../rig';
import { recordLog, SAMPLE_PROMPT, scriptSampleTurn } from '../rig/logs';
import { readersOf, tokensOf } from './fixtures/log-readers';

const { signal } = new AbortController();

for (const provider of PROVIDERS) {
  describe(`a log that ${provider} wrote`, () => {
    const box = useSandbox();
    const { format, read, summary } = readersOf(provider);
    let log: string;
    let text: string;
    let promptLine: string;
    let clean: Awaited<ReturnType<typeof read>>;

    function save(content: string | Buffer, name = 'copy.jsonl'): string {
      const file = path.join(box.root, name);
      writeFileSync(file, content);
      return file;
    }

    const prompt = (words: string) => `${promptLine.replaceAll(SAMPLE_PROMPT, () => words)}\n`;

    before(async () => {
      scriptSampleTurn(box);
      log = await recordLog(box, provider, SAMPLE_PROMPT);
      text = readFileSync(log, 'utf8');
      promptLine = text.split('\n').find((line) => format.parseLine(JSON.parse(line))?.entries.length)!;
      clean = await read(log);
    });

    it('becomes the same entries as that of any provider', async () => {
      const file = path.join(box.repo, 'notes.txt');
      const [edit, , failing, failure, , answer] = clean.entries.slice(2);
      assert.deepEqual(
        clean.entries.map(({ role }) => role),
        ['user', 'assistant', ...Array(3).fill(['tool_call', 'tool_result']).flat(), 'assistant'],
      );
      assert.equal(clean.entries[0].text, SAMPLE_PROMPT);
      assert.deepEqual(edit.toolCall?.files, [file]);
      assert.equal(failing.text, 'Bash: echo broken; exit 3');
      assert.deepEqual(
        [failure.isError, failure.toolResult],
        [true, { callId: failing.toolCall?.id, exitCode: 3 }],
      );
      assert.deepEqual([answer.isError, answer.text.trim()], [undefined, '42']);
      assert.equal(clean.unreadable, 0);
      assert.equal((await endOf(log)).lines, text.split('\n').length - 1);
      assert.equal(clean.position.lines, (await endOf(log)).lines);
    });

    it('adds up to the tokens that the model reported', async () => {
      assert.deepEqual(tokensOf(await summary(log)), tokensOf(box.model.totals(SAMPLE_PROMPT)));
    });

    it('gives the same entries however its bytes are cut', async () => {
      const bytes = Buffer.from(`\ufeff${text}not json\r\n\n${prompt('🧞'.repeat(70_000))}`);
      const whole = await read(save(bytes));
      const inCharacter = fc.nat(3).map((shift) => bytes.lastIndexOf('🧞') + shift);
      const atLineEnd = fc.nat(bytes.length - 1).map((from) => bytes.indexOf('\n', from) + (from % 2));
      const cuts = fc.array(fc.oneof(fc.nat(bytes.length), fc.nat(3), inCharacter, atLineEnd), {
        maxLength: 12,
      });
      const property = fc.asyncProperty(cuts, async (offsets) => {
        const file = save('');
        const pieces = await read(file);
        let written = 0;
        for (const offset of [...offsets.sort((a, b) => a - b), bytes.length]) {
          appendFileSync(file, bytes.subarray(written, (written = offset)));
          const piece = await read(file, pieces.position);
          pieces.entries.push(...piece.entries);
          pieces.usage.push(...piece.usage);
          pieces.unreadable += piece.unreadable;
          pieces.restarts += piece.restarts;
          pieces.position = piece.position;
        }
        assert.deepEqual(pieces, whole);
      });
      await fc.assert(property, { seed: 4, numRuns: 60 });
      assert.deepEqual([whole.entries.length, whole.unreadable], [10, 1]);
    });

    it('serves any range and any tail, in either order, across several logs', async () => {
      const long = (name: string) => save(text + prompt(name.repeat(200_000)) + text, `${name}.jsonl`);
      const conversation = new Conversation([long('one'), save('', 'empty.jsonl'), long('two'), log], format);
      const all = (await Promise.all(conversation.logs.map((file) => read(file)))).flatMap(
        (part) => part.entries,
      );
      const numbering = await new EntryIndex().number(conversation, signal);
      assert.equal(numbering.total, 47);

      const number = fc.integer({ min: 1, max: all.length });
      const role = fc.constantFrom(undefined, 'user' as const, 'tool_result' as const);
      const property = fc.asyncProperty(
        number,
        number,
        number,
        role,
        fc.boolean(),
        (a, b, last, role, reverse) =>
          Filter.using({ role }, async (filter) => {
            const [from, to] = [Math.min(a, b), Math.max(a, b)];
            const reading = { conversation, filter, signal };
            const tail = await lastEntries(reading, (await numbering.stretchOf(from, to))!, last);
            const found: Entry[] = [];
            for (let rest: Stretch | null = tail.stretch; rest;) {
              const page = await readPage(reading, rest, { reverse });
              found.push(...page.entries);
              rest = page.rest;
            }
            const inRange = all.slice(from - 1, to);
            const expected = inRange.filter((entry) => !role || entry.role === role).slice(-last);
            assert.deepEqual(found, reverse ? expected.reverse() : expected);
            assert.equal(tail.count, expected.length);
          }),
      );
      await fc.assert(property, { seed: 4, numRuns: 60 });
    });

    it('reads the same with a BOM, CRLF, blank lines and unknown types', async () => {
      const odd = `\ufeff${text}{"type":"from-the-future"}\n`.replaceAll('\n', '\r\n\r\n  \n');
      const { entries, usage, unreadable } = await read(save(odd));
      assert.deepEqual([entries, usage, unreadable], [clean.entries, clean.usage, 0]);
    });

    it('reads the same with numbers as text, and times written another way', async () => {
      const odd = text
        .replace(/("(?:\w+_tokens|exit_code)":)(\d+)/g, '$1"$2"')
        .replace(/(\d)T(\d\d:)/g, '$1 $2');
      const { entries, usage } = await read(save(odd));
      assert.deepEqual([entries, usage], [clean.entries, clean.usage]);
    });

    it('counts damaged lines and goes on after them', async () => {
      const damage = ['{"type":"user","mess\n', '[1]\n', 'null\n', '\xff\xfe\n', '\0\0\0\n', '{broken}\n'];
      const shapes = ['user', 'assistant', 'event_msg'].map(
        (type) => `{"type":"${type}","message":7,"payload":[]}\n`,
      );
      const bytes = Buffer.concat([
        Buffer.from([...damage, ...shapes, '\0\0'].join(''), 'latin1'),
        Buffer.from(prompt('first') + text),
      ]);
      const { entries, unreadable } = await read(save(bytes));
      assert.deepEqual(
        [entries[0].text, entries.slice(1), unreadable],
        ['first', clean.entries, damage.length],
      );
    });

    it('replaces invalid UTF-8, NUL and lone surrogates, and keeps pairs', async () => {
      const line = prompt('a\xffb\\u0000c\\ud83dd\\ud83e\\uddde');
      const { entries } = await read(save(Buffer.from(line, 'latin1')));
      assert.equal(entries[0].text, 'a\ufffdb\ufffdc\ufffdd🧞');
    });

    it('reads a 20 MB line, and skips one over 64 MiB', async () => {
      const { entries, unreadable } = await read(
        save(prompt('x'.repeat(20e6)) + prompt('y'.repeat(68e6)) + text),
      );
      assert.deepEqual([entries[0].text.length, entries.slice(1), unreadable], [20e6, clean.entries, 1]);
    });

    it('starts again when it is cut or replaced, but not when it is moved or deleted', async () => {
      const again = async (content: string) => {
        const { restarts, entries } = await read(save(content), clean.position);
        return [restarts, entries.length];
      };
      assert.deepEqual(await again(''), [1, 0]);
      assert.deepEqual(await again(prompt('shorter')), [1, 1]);
      assert.deepEqual(await again(prompt('longer') + text), [1, 10]);
      assert.deepEqual(await again(text + prompt('moved, then added to')), [0, 1]);
      const deleted = path.join(box.root, 'deleted.jsonl');
      assert.deepEqual(
        [(await read(deleted, clean.position)).position, (await endOf(deleted)).lines],
        [clean.position, 0],
      );
    });

    it('can be followed through a torn line, a cut and into the next log', async () => {
      const [first, second] = [save(text), path.join(box.root, 'next.jsonl')];
      let { bookmark } = (await growthSince([first], format, null))!;
      const news = async () => {
        const growth = await growthSince([first, second], format, bookmark);
        if (!growth) return null;
        bookmark = growth.bookmark;
        const conversation = new Conversation([first, second], format);
        const page = await Filter.using({}, (filter) =>
          readPage({ conversation, filter, signal }, growth.stretch!, {}),
        );
        return [...growth.warnings.map(() => 'warning'), ...page.entries.map((entry) => entry.text)];
      };
      appendFileSync(first, prompt('torn').slice(0, 50));
      assert.equal(await news(), null);
      appendFileSync(first, prompt('torn').slice(50));
      assert.deepEqual(await news(), ['torn']);
      save(prompt('cut'));
      assert.deepEqual(await news(), ['warning', 'cut']);
      rmSync(first);
      assert.equal(await news(), null);
      writeFileSync(second, prompt('next'));
      assert.deepEqual(await news(), ['next']);
    });
  });
}

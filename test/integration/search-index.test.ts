import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { passagesOf } from '../../controller/history/transcripts/search/passages';
import { parseQuery } from '../../controller/history/transcripts/search/query';
import {
  addPassages,
  findPassages,
  isSearchable,
  NEWEST_ROWS,
} from '../../controller/history/transcripts/search/search-index';
import { openStore } from '../../controller/system/store/store';
import { addResponses, Ledger } from '../../controller/history/transcripts/ledger';
import { geniePaths } from '../../protocol/paths';
import { startPostgres } from '../rig/postgres';

for (const engine of ['embedded', 'server']) {
  describe(`the index on the ${engine} database`, () => {
    const home = mkdtempSync(path.join(tmpdir(), 'genie-index-'));
    let store, server, agentId;
    let time = 0;

    const entry = (text, role = 'assistant') => ({ role, text, timestamp: new Date(time++).toISOString() });
    const add = (...entries) => addPassages(store.db.manager, agentId, [...passagesOf(entries)]);
    const parse = (query) => parseQuery(store.db.manager, query);
    const find = async (query) =>
      findPassages(store.db.manager, { query: await parse(query), agentIds: [agentId], limit: 20 });
    const snippets = async (query) => (await find(query)).map(({ snippet }) => snippet);
    const marked = async (query) =>
      (await find(query)).map(({ snippet, matches }) => matches.map((range) => snippet.slice(...range)));

    before(async () => {
      const paths = geniePaths({ GENIE_HOME: home });
      mkdirSync(path.dirname(paths.database), { recursive: true });
      if (engine === 'server') server = await startPostgres();
      store = await openStore({ paths, url: await server?.createDatabase(), log: console });
    });
    beforeEach(() => (agentId = randomUUID()));
    after(async () => {
      await store?.close();
      await server?.stop();
      rmSync(home, { recursive: true, force: true });
    });

    it('finds other forms of a word, parts of paths and markup, and other scripts', async () => {
      await add(entry('It retries <div class="x"> in src/auth/token.ts with --force: ÉCOLE, 東京都の天気.'));
      const expected = {
        retry: ['retries'],
        'auth/token.ts': ['auth', 'token', 'ts'],
        DIV: ['div'],
        '--force': ['force'],
        école: ['ÉCOLE'],
        天気: ['天', '気'],
      };
      for (const [query, words] of Object.entries(expected)) assert.deepEqual(await marked(query), [words]);
    });

    it('finds a word by any beginning, but whole in quotes, and ranks whole words first', async () => {
      const words = 'zebrafish configuration authenticated running happiness querystring deployments retries'
        .concat(
          ' generalization responsibilities applying operators successfully initialized écoles v20250101',
        )
        .split(' ');
      await add(entry(words.join(' ')));
      const missed: string[] = [];
      for (const word of words) {
        for (let length = 3; length <= word.length; length++) {
          const [matches = []] = await marked(word.slice(0, length));
          if (!matches.includes(word)) missed.push(word.slice(0, length));
        }
      }
      assert.deepEqual(missed, []);

      agentId = randomUUID();
      await add(entry('a zebra'), entry('a zebrafish'), entry('lib/tokenizer at runtime'));
      assert.deepEqual(await snippets('zebra'), ['a zebra', 'a zebrafish']);
      assert.deepEqual(await snippets('"zebra"'), ['a zebra']);
      assert.deepEqual(await snippets('zeb -zebra'), ['a zebrafish']);
      assert.deepEqual(await marked('lib/token'), [['lib', 'tokenizer']]);
      assert.deepEqual([await snippets('fish'), await snippets('running')], [[], []]);
    });

    it('takes phrases, alternatives and words to leave out', async () => {
      await add(entry('red apple'), entry('apple red'), entry('green pear'));
      assert.deepEqual(await snippets('"red apple"'), ['red apple']);
      assert.deepEqual(await snippets('pear OR plum'), ['green pear']);
      assert.deepEqual(await snippets('apple -"red apple"'), ['apple red']);
      for (const query of ['', 'the', '&& !', '-apple']) {
        assert.equal(await isSearchable(store.db.manager, await parse(query)), false, query);
      }
    });

    it('ranks what is about the words above a mention, and what was said above output', async () => {
      const mention = `${'filler words here '.repeat(50)}cache${' and more filler'.repeat(50)}`;
      await add(entry('cache the cache'), entry('cache the cache', 'tool_result'), entry(mention));
      const hits = await find('cache');
      assert.deepEqual(
        hits.map(({ role }) => role),
        ['assistant', 'tool_result', 'assistant'],
      );
      assert.match(hits[2].snippet, /^….{20,50}cache.{80,130}…$/);
    });

    it('finds a phrase anywhere in a long reply, and both ends of a huge output', async () => {
      const words = Array.from({ length: 1500 }, (_, at) => `w${at}`);
      await add(entry(words.join(' ')), entry(`opening ${'😀'.repeat(1e7)} closing`, 'tool_result'));
      for (let at = 380; at < 440; at += 3) {
        assert.ok((await find(`"${words.slice(at, at + 4).join(' ')}"`)).length > 0, words[at]);
      }
      assert.deepEqual([await marked('opening'), await marked('closing')], [[['opening']], [['closing']]]);
    });

    it('stores what is read twice once, and finds it behind many newer rows', async () => {
      const old = entry('ancient words');
      await add(old, old);
      await add(old, ...Array.from({ length: NEWEST_ROWS }, () => entry('x')), entry('recent words'));
      assert.deepEqual(await snippets('words'), ['recent words', 'ancient words']);
    });

    it('takes any text, time and query', async () => {
      await add({ role: 'user', text: 'timeless \x1b[2J', timestamp: '+275760-09-13T00:00:00.000Z' });
      assert.deepEqual(await snippets('timeless'), ['timeless \\x1b[2J']);
      const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string());
      const survives = async (said, query) => {
        await add(entry(said.replaceAll('\0', '')));
        await find(query);
        await find(said);
      };
      await fc.assert(fc.asyncProperty(text, text, survives), { seed: 4, numRuns: 40 });
    });

    it('counts a response once, by its last record, and prices each by its own length', async () => {
      const record = (responseId, inputTokens, model = 'claude-sonnet-4-5') => ({
        ...{ responseId, model, timestamp: '', inputTokens },
        ...{ outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 },
      });
      await addResponses(store.db.manager, agentId, [record('a', 1), record('a', 2), record('b', 100_000)]);
      await addResponses(store.db.manager, agentId, [
        record('a', 300_000),
        record(randomUUID().repeat(500), 5, ''),
      ]);
      const totals = await new Ledger(store).totalsOf([agentId], { prices: {} });
      assert.deepEqual(
        totals.map(({ model, inputTokens, costUsd }) => [model, inputTokens, costUsd]),
        [
          ['claude-sonnet-4-5', 400_000, 2.1],
          [null, 5, 0.00005],
        ],
      );
    });
  });
}

import assert from 'node:assert/strict';
import fc from 'fast-check';
import { locateWish } from '../../controller/work/wishes/parser/parse';

const parseWish = (markdown: string) => locateWish(markdown).wish;

const SEEDED = { seed: 20_240_611, numRuns: 300 };
const oneOf = <T>(...values: T[]) => fc.constantFrom(...values);

const groupStyle = fc.record({
  needs: fc.uniqueArray(fc.nat(7), { maxLength: 3 }),
  heading: oneOf('Group %: ', 'Group % — ', 'GROUP % - ', 'Execution Group %: ', '**Group %:** '),
  label: oneOf('**%:** ', '**%**: ', '%: ', '- **%:** ', '* %: ', '__%:__ '),
  dependsOn: oneOf('depends-on', 'Depends on', 'DEPENDS-ON'),
  mention: oneOf('Group %', 'group-%', '%', '`%`', 'Group % (not Group 99)'),
  joiner: oneOf(', ', ' and ', ' + ', '; '),
  ending: oneOf('', '.', ' (parallel with Groups 1/2)', ' — as planned'),
  validation: oneOf('`%`', '\n```bash\n%\n```', '\n\n~~~\n%\n~~~'),
  filler: oneOf(
    '',
    '- [ ] It works',
    '```md\n### Group 1: Example\ndepends-on: 99\n```',
    '#### Notes\nSee Group 1.',
  ),
  gap: oneOf('\n', '\n\n'),
  validationFirst: fc.boolean(),
});

/** A wish in a mix of styles, with what it means. */
const writtenWish = fc
  .record({
    styles: fc.array(groupStyle, { minLength: 1, maxLength: 8 }),
    ids: oneOf('1 2 3 4 5 6 7 8', 'A B C D E F G H', '1a 1b 2 A1 A2 10 11 1.5'),
    level: oneOf('##', '###'),
    bom: oneOf('', '\uFEFF'),
    newline: oneOf('\n', '\r\n'),
  })
  .map(({ styles, ids: listed, level, bom, newline }) => {
    const ids = listed.split(' ');
    const groups = styles.map((style, at) => {
      const [id, validation] = [ids[at], `make part-${at}`];
      const dependsOn = style.needs.filter((need) => need < at).map((need) => ids[need]);
      const value = dependsOn.map((need) => style.mention.replace('%', need)).join(style.joiner) || 'none';
      const labelled = [
        style.label.replace('%', style.dependsOn) + value + style.ending,
        style.label.replace('%', 'Validation') + style.validation.replace('%', validation),
      ];
      if (style.validationFirst) labelled.reverse();
      const text = [`${level} ${style.heading.replace('%', id)}Work`, style.filler, ...labelled].join(
        style.gap,
      );
      return { text, meaning: { id, dependsOn, validation } };
    });
    const text = ['# Wish: Mixed', ...groups.map((group) => group.text)].join('\n\n');
    return { text: bom + text.replaceAll('\n', newline), meaning: groups.map(({ meaning }) => meaning) };
  });

const debris = oneOf(
  '```',
  '\n',
  '\n---\n',
  '(',
  '**',
  '|',
  '<!--',
  '\0',
  '\ud800',
  '\n### Group 1: X\n',
  '\ndepends-on: all\n',
  '\ndepends-on: 1-3, B\n',
  '\n## Wave 1\n',
  '$(',
  '    ',
);
const damage = fc.array(fc.record({ at: fc.nat(), cut: fc.nat(12), insert: fc.oneof(debris, fc.string()) }), {
  minLength: 1,
});

describe('the wish parser, on generated wishes', () => {
  it('reads any mix of styles as it was meant', () => {
    fc.assert(
      fc.property(writtenWish, ({ text, meaning }) => {
        const { groups, diagnostics } = parseWish(text);
        assert.deepEqual(
          groups.map(({ id, dependsOn, validation }) => ({ id, dependsOn, validation })),
          meaning,
        );
        assert.deepEqual(diagnostics, []);
      }),
      SEEDED,
    );
  });

  it('gives a damaged wish an error on one of its lines, or an order that can run', () => {
    fc.assert(
      fc.property(writtenWish, damage, (wish, edits) => {
        const text = edits.reduce((whole, { at, cut, insert }) => {
          const start = at % (whole.length + 1);
          return whole.slice(0, start) + insert + whole.slice(start + cut);
        }, wish.text);
        const { groups, diagnostics } = parseWish(text);
        const lineCount = text.split(/\r\n?|\n/).length;
        for (const { line } of [...groups, ...diagnostics]) assert.ok(line >= 1 && line <= lineCount);
        if (diagnostics.some(({ severity }) => severity === 'error')) return;

        const done = new Set<string>();
        for (let round = 0; round < groups.length; round++) {
          for (const { id, dependsOn } of groups) if (dependsOn.every((need) => done.has(need))) done.add(id);
        }
        assert.ok(groups.length > 0);
        assert.equal(done.size, groups.length);
      }),
      SEEDED,
    );
  });
});

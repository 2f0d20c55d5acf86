import { Command } from 'commander';
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { spellVerbs } from '../../controller/providers/codex/verbs';
import { BUILT_IN_ROLES } from '../../controller/config/roles/built-in-roles';
import { BUILT_IN_SKILLS } from '../../controller/config/roles/built-in-skills';

/** These write into the user's checkout or start a wish, so a Codex agent asks to run them outside its sandbox. */
const WITHOUT_TOOL = /^genie (wish new|team create) /;

describe('the commands that built-in roles and skills mention', () => {
  const texts = [...Object.values(BUILT_IN_ROLES), ...Object.values(BUILT_IN_SKILLS)];
  const mentioned = [...new Set(texts.flatMap((text) => text.match(/(?<=`)genie [a-z][^`]*/g) ?? []))];

  it('exist, with their flags', () => {
    const program = new Command();
    const folder = path.join(__dirname, '../../cli/commands');
    const load = createRequire(__filename);
    for (const file of readdirSync(folder)) load(path.join(folder, file)).register?.(program, {});
    const exists = (line: string) => {
      const words = line.replace(/"[^"]*"/g, 'text').split(/\s+/);
      let command: Command | undefined = program;
      for (let at = 1; command?.commands.length; at++) {
        command = command.commands.find((child) => child.name() === words[at]);
      }
      const flags = command?.options.map(({ long }) => long);
      return flags && words.every((word) => !word.startsWith('--') || flags.includes(word));
    };
    assert.ok(mentioned.length > 20);
    assert.deepEqual(
      mentioned.filter((line) => !exists(line)),
      [],
    );
  });

  it('give a name to the parameter that takes one', () => {
    assert.equal(spellVerbs('`genie read fix-1`'), '`text(await tools.mcp__genie__read({agent: "fix-1"}))`');
    assert.equal(
      spellVerbs('`genie history fix-1`'),
      '`text(await tools.mcp__genie__history({agent: "fix-1"}))`',
    );
  });

  it('are tools for Codex', () => {
    const staysCommand = (line: string) => spellVerbs(`\`${line}\``).startsWith('`genie ');
    assert.deepEqual(
      mentioned.filter((line) => staysCommand(line) && !WITHOUT_TOOL.test(line)),
      [],
    );
  });
});

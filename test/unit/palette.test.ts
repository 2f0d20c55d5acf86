import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

const ROOT = path.join(__dirname, '../..');
const SUITES = path.join(ROOT, 'test/editor');
/** Commands that a test runs with a button of the Team panel, by that button's name. */
const BUTTONS: Record<string, string> = {
  'genie.letFileThrough': 'Let a File Through',
  'genie.openSandbox': 'Open and Check Again',
  'genie.reviseTeam': 'Revise',
};

interface Command {
  command: string;
  title: string;
}

/** Whether this source runs it: by id in the extension host, from the palette, or from a row or a button. */
function runs(source: string, { command, title }: Command): boolean {
  const name = title.replace(/\.\.\.$/, '');
  const rowActions = [...source.matchAll(/ui\.clickIn(?:line|Menu)\([^;]*?'([^']+)',?\s*\)+;/g)];
  return (
    [`run('${command}'`, `run('Genie: ${name}')`, `run('Genie: ${title}')`].some((call) =>
      source.includes(call),
    ) ||
    rowActions.some(([, action]) => action === name) ||
    (command in BUTTONS && source.includes(`{ name: '${BUTTONS[command]}' }).click()`))
  );
}

describe('the palette', () => {
  it('has no command that the tests in the real editor never run', () => {
    const { commands, menus } = JSON.parse(readFileSync(path.join(ROOT, 'package.json'), 'utf8')).contributes;
    const hidden = menus.commandPalette
      .filter(({ when }: { when: string }) => when === 'false')
      .map(({ command }: Command) => command);
    const source = readdirSync(SUITES, { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('.ts'))
      .map((file) => readFileSync(path.join(SUITES, file), 'utf8'))
      .join('\n');
    const untested = (commands as Command[]).filter(
      (one) => !hidden.includes(one.command) && !runs(source, one),
    );
    assert.deepEqual(
      untested.map(({ command }) => command),
      [],
      'Run each of these in a test, such as in test/editor/host/palette.ts, and assert its effect.',
    );
  });

  it('does not take a mention of a command, or a longer name, for a run', () => {
    const allow = { command: 'genie.allow', title: 'Allow' };
    assert.ok(runs("await ui.clickInline(ui.need('a'), 'Allow');", allow));
    for (const source of ["ui.clickInMenu(row, 'Always Allow');", "run('Genie: Allow All')", "'genie.allow'"])
      assert.ok(!runs(source, allow), source);
  });
});

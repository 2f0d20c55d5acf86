import assert from 'node:assert/strict';
import { objectionIfNotReading } from '../../controller/agents/approvals/read-only';
import { synthesisPrompt } from '../../controller/work/council/prompts';
import { renderReport, reportName } from '../../controller/work/council/report';
import { chooseSpecialists } from '../../controller/work/council/specialists';
import { SPECIALIST_NAMES } from '../../protocol/council';
import { MAX_MESSAGE_BYTES } from '../../protocol/limits';

describe('the council', () => {
  const blocks = (command: string) => objectionIfNotReading({ tool: 'Bash', input: {}, command }) !== null;

  it('lets a member run commands that read, and no others', () => {
    const reading = [
      "nl -ba a.ts | sed -n '1,80p'",
      'cd src && rg -n x *.ts 2>/dev/null',
      'git log --pretty=oneline',
    ];
    assert.deepEqual(reading.filter(blocks), []);
    const others = [
      'git commit -m x',
      'git diff --output=a',
      'rg --pre sh x',
      "sed -n 'w a' b",
      'sed -n 1p -i a',
      'cat a > b',
      'ls; touch a',
      'cat $(touch a)',
      'genie spawn engineer',
    ];
    assert.deepEqual(others.filter(blocks), others);
    assert.ok(objectionIfNotReading({ tool: 'mcp__tracker__close', input: {} }));
  });

  it('takes members in any letter case, once each', () => {
    assert.deepEqual(chooseSpecialists(['Tracer', ' operator', '', 'tracer']), ['tracer', 'operator']);
  });

  it('names a report safely, whatever the question', () => {
    const date = new Date('2030-01-02T12:00:00Z');
    assert.equal(reportName('../../Größe?', 'abcdef12', date), '2030-01-02-größe-abcdef.md');
    assert.equal(reportName('???', 'abcdef12', date), '2030-01-02-abcdef.md');
  });

  it('keeps the first answer of a member that fails later, with control characters made visible', () => {
    const members = [
      { name: 'tracer' as const, answer: 'No.\x1b[2J', secondAnswer: null, failure: 'It crashed.' },
    ];
    const report = renderReport({ question: 'One\nTwo', members, synthesis: null }, 'None.');
    assert.match(report, /^# Council: One Two\n\n> One\n> Two\n/);
    assert.match(report, /\*\*tracer\*\*, in the second round: It crashed\.[^]*No\.\\x1b\[2J\n$/);
  });

  it('fits any answers into one message for the chair', () => {
    const long = '語'.repeat(50_000);
    const members = SPECIALIST_NAMES.map((name) => ({
      name,
      answer: long,
      secondAnswer: long,
      failure: null,
    }));
    assert.ok(
      Buffer.byteLength(synthesisPrompt({ question: long, members, synthesis: null })) < MAX_MESSAGE_BYTES,
    );
  });
});

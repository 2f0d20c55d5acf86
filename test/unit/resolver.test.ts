import assert from 'node:assert/strict';
import { resolveAgent } from '../../controller/state/agents/resolver';

const agent = (id: string, name: string, more = {}) => ({
  id: `${id}-0000-4000-8000-000000000000`,
  name,
  role: null,
  team: null,
  workspace: '/app',
  pane: null,
  ...more,
});
const agents = [
  agent('aaaa1111', 'quest', { pane: '%4' }),
  agent('aaaa2222', 'quest-two', { pane: '%42' }),
  agent('bbbb0000', 'team-lead', { role: 'team-lead', team: 'auth' }),
  agent('cccc0000', 'team-lead-2', { role: 'team-lead', team: 'billing' }),
  agent('dddd0000', 'ana', { role: 'engineer', team: 'auth' }),
  agent('eeee0000', 'bo', { role: 'engineer', team: 'auth' }),
  agent('ffff0000', 'remote', { workspace: '/other' }),
];
const find = (reference: string, team: string | null = null) =>
  resolveAgent(reference, { workspace: '/app', team }, agents).name;

describe('naming an agent', () => {
  it('takes a name in any letter case, a pane, a link, an id or its prefix', () => {
    const references = ['QUEST', '%4', `genie://session/${agents[0].id}`, agents[0].id, 'aaaa1'];
    assert.deepEqual(
      references.map((reference) => find(reference)),
      Array(5).fill('quest'),
    );
  });

  it('takes an accent however it was composed', () => {
    const zoe = agent('aaaa3333', 'Zo\u00eb');
    assert.equal(resolveAgent('zoe\u0308', { workspace: '/app', team: null }, [zoe]), zoe);
  });

  it('searches the team first, where a role finds the one agent that has it', () => {
    assert.equal(find('team-lead', 'billing'), 'team-lead-2');
    assert.equal(find('billing/team-lead', 'auth'), 'team-lead-2');
    assert.equal(find('quest', 'billing'), 'quest');
  });

  it('lists the candidates of an ambiguous name', () => {
    assert.throws(() => find('engineer', 'auth'), {
      code: 'ambiguous',
      details: { candidates: ['auth/ana', 'auth/bo'] },
    });
    assert.throws(() => find('aaaa'), { code: 'ambiguous' });
  });

  it('never takes part of a name, but suggests the nearest', () => {
    assert.throws(() => find('quest-t'), { code: 'not_found', message: /Did you mean "quest-two"/ });
    assert.throws(() => find('d'), { code: 'not_found' });
    assert.throws(() => find('billing/ana'), { code: 'not_found' });
  });

  it('suggests no short name that has nothing in common with what was typed', () => {
    assert.throws(() => find('bq'), /Did you mean "bo"/);
    for (const typed of ['e2', 'x']) assert.throws(() => find(typed), /here\. 'genie ls'/);
  });

  it('reaches another workspace only by id, and says so', () => {
    assert.throws(() => find('remote'), {
      code: 'not_found',
      message: /in \/other: name it by its id, ffff0000/,
    });
    assert.equal(find('ffff0000'), 'remote');
  });
});

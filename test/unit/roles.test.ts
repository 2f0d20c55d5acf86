import assert from 'node:assert/strict';
import { BUILT_IN_ROLES } from '../../controller/roles/built-in-roles';
import { splitFrontMatter } from '../../controller/roles/front-matter';
import { findRole, listRoles } from '../../controller/roles/roles';

describe('roles', () => {
  it('lists the built-in ones, and finds them in any letter case', () => {
    assert.deepEqual(
      listRoles().map((role) => role.name),
      Object.keys(BUILT_IN_ROLES),
    );
    assert.match(findRole('Team-Lead')!.instructions, /^# Team lead\n/);
    assert.match(findRole('REVIEWER')!.description, /verdict/);
    assert.equal(findRole('constructor'), undefined);
  });

  it('reads front matter however it was saved, and takes no later rule for it', () => {
    const body = 'Text\n---\nkey: value\n---';
    const saved = `\ufeff---\ndescription: Helps\n---\n\n${body}\n`.replaceAll('\n', '\r\n');
    assert.deepEqual(splitFrontMatter(saved), { data: { description: 'Helps' }, body });
    assert.deepEqual(splitFrontMatter(body), { data: {}, body });
  });
});

import assert from 'node:assert/strict';
import { QueryRunnerAlreadyReleasedError, QueryRunnerProviderAlreadyReleasedError } from 'typeorm';
import { outageIn } from '../../controller/system/store/outage';

describe('a connection that breaks inside a transaction', () => {
  it("is an outage, whichever of TypeORM's objects notices", () => {
    const errors = [
      new QueryRunnerAlreadyReleasedError(),
      new QueryRunnerProviderAlreadyReleasedError(),
      new Error('other'),
    ];
    assert.deepEqual(
      errors.map((error) => outageIn(error)?.code),
      ['database_unavailable', 'database_unavailable', undefined],
    );
  });
});

import assert from 'node:assert/strict';
import path from 'node:path';
import ts from 'typescript';

// `tsc` checks the source alone, so these two files are compiled here.
const FILES = ['../rig/simulation/fake-driver.ts', 'fixtures/lock-misuse.ts'].map((file) =>
  path.join(__dirname, file),
);

describe('the types of the driver and the lock', () => {
  it('accept the fake driver, and refuse each misuse of the lock', () => {
    const root = path.join(__dirname, '../..');
    const { config } = ts.readConfigFile(path.join(root, 'tsconfig.json'), ts.sys.readFile);
    const { options } = ts.convertCompilerOptionsFromJson(
      { ...config.compilerOptions, incremental: false },
      root,
    );
    const program = ts.createProgram(FILES, options);
    const problems = FILES.flatMap((file) => program.getSemanticDiagnostics(program.getSourceFile(file))).map(
      ({ file, start, messageText }) =>
        `${file?.fileName}:${file?.getLineAndCharacterOfPosition(start).line + 1}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`,
    );
    assert.deepEqual(problems, []);
  });
});

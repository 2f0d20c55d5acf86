import picomatch from 'picomatch';

type Matcher = (file: string) => boolean;

/** Matches the globs, which are separated by white space, in any folder. */
function anywhere(globs: string): Matcher {
  const match = picomatch(
    globs.split(/\s+/).map((glob) => `**/${glob}`),
    { dot: true, ignore: ['**/node_modules/**', '.genie/**'] },
  );
  return (file) => match(file);
}

const CODE = '{js,jsx,mjs,cjs,ts,tsx,mts,cts,py,rb,go,rs,c,cc,cpp,exs,erl,dart,lua,php,clj,zig,sh,bash,R}';
const CLASSES = '{java,kt,scala,groovy,cs,fs,swift,php,hs}';

const hasTestName = anywhere(`*{.,_}{test,tests,spec,cy,e2e,e2e-spec,test-d,unittest}.${CODE} test_*.${CODE}
  {test,tests}.${CODE} *{Test,Tests,IT,Spec}.${CLASSES} *.{bats,feature,t}`);
const isInTestFolder =
  anywhere(`{test,tests,Test,Tests,__tests__,e2e,cypress,testdata,androidTest,step_definitions}/**
  *{.Tests,.Test,-tests,_tests}/** {integration_test,test-utils,test_utils,testutil,testutils}/**
  {spec,specs}/**/*.${CODE} {spec,specs}/{fixtures,support}/**`);
const isTestSupport = anywhere(`{__snapshots__,__mocks__,__fixtures__,*-snapshots}/** conftest.py
  *.{snap,snapshot,ambr,golden,expected} *.{approved,verified}.* setupTests.*
  test{-,_,}{helper,Helper,util,Util,setup,Setup}*.${CODE}`);

/** Matches files that often belong to tests, but may belong to the product. */
export const mayBeTestFile =
  anywhere(`{fixtures,snapshots,golden,expected,mocks}/** expected*.{txt,out,json,csv}
  {test-*,*-test,*-spec}.${CODE}`);

/** A file with tests in it, as opposed to their helpers and data. */
export function isTestCase(file: string): boolean {
  return hasTestName(file) && !isTestSupport(file) && !/(^|\/)src\/main\//.test(file);
}

export function isTestFile(file: string): boolean {
  return isTestCase(file) || isInTestFolder(file) || isTestSupport(file);
}

const RUNNERS: Record<string, string> = {
  mocha: '.mocharc* mocha.opts',
  jest: 'jest*.{config,setup}.* jest.config.* jest-*.json',
  vitest: 'vitest*.{config,setup,workspace}.* vitest.config.*',
  ava: 'ava.config.*',
  tap: '.taprc',
  jasmine: 'jasmine.{json,mjs}',
  karma: 'karma.conf.*',
  playwright: 'playwright*.config.*',
  cypress: 'cypress.{json,config.*}',
  cucumber: 'cucumber.{js,cjs,mjs,json,yml,yaml}',
  bun: 'bunfig.toml',
  coverage: '.nycrc* nyc.config.* .c8rc* .coveragerc .simplecov',
  pytest: 'conftest.py {.,}pytest.{ini,toml} noxfile.py',
  rspec: '.rspec',
  phpunit: 'phpunit*.xml* codeception.yml',
  nextest: 'nextest.toml',
  testng: 'testng.xml junit-platform.properties',
  dotnet: '*.runsettings xunit.runner.json',
  dart: 'dart_test.yaml',
};
const LINTERS: Record<string, string> = {
  eslint: '.eslintrc* eslint.config.* .eslintignore',
  prettier: '.prettierrc* prettier.config.* .prettierignore',
  stylelint: '.stylelintrc* stylelint.config.* .stylelintignore',
  biome: 'biome.{json,jsonc}',
  oxlint: '.oxlintrc.json',
  markdownlint: '.markdownlint*',
  ruff: '{.,}ruff.toml',
  flake8: '.flake8',
  pylint: '{.,}pylintrc',
  mypy: '{.,}mypy.ini',
  pyright: 'pyrightconfig.json',
  rubocop: '.rubocop*.yml',
  golangci: '.golangci.*',
  clippy: '{.,}clippy.toml',
  rustfmt: '{.,}rustfmt.toml',
  phpstan: 'phpstan*.neon* psalm.xml',
  shellcheck: '.shellcheckrc',
  swiftlint: '.swiftlint.yml',
  clang: '.clang-{tidy,format}',
  checkstyle: 'checkstyle*.xml detekt.yml',
  'pre-commit': '.pre-commit-config.yaml',
};
const TOOLS = Object.entries({ ...RUNNERS, ...LINTERS }).map(([name, globs]) => ({
  name,
  has: anywhere(globs),
}));

/** The test runner or linter that this whole file configures, if any. */
export function toolOf(file: string): string | undefined {
  return TOOLS.find(({ has }) => has(file))?.name;
}

export function isRunner(tool: string): boolean {
  return Object.hasOwn(RUNNERS, tool);
}

/** Matches the name of a script or target that runs tests. */
export const TEST_NAME = /(^|[^a-z]|pre|post|run|self|unit|py)(tests?|specs?|e2e)([^a-z]|$)/i;
/** Matches the name of a script or target that checks something. */
export const CHECK_NAME = /(^|[^a-z]|pre|post|type|self)(checks?|verify|smoke|assert|acceptance)([^a-z]|$)/i;
/** Matches the name of a script or target that often checks something, but not always. */
export const LINT_NAME = /(^|[^a-z])(lint|validate|ci|qa|coverage)([^a-z]|$)/i;

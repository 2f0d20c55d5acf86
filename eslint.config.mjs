import js from '@eslint/js';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';
import { LAYERS } from './scripts/layers.mjs';

const source = ['{protocol,cli,controller,extension}/**/*.{ts,tsx}'];
const editorOnly = { name: 'vscode', message: 'Only extension/ may import vscode.' };
const database = {
  group: ['typeorm', 'pg', '@electric-sql/*'],
  message: 'Only the controller talks to the database.',
};
const schemas = {
  regex: '^zod|/protocol/methods(/|$)',
  allowTypeImports: true,
  message: 'Clients load no schema code: use `import type`.',
};

const layers = LAYERS.map((folder) => `./controller/${folder}`);
const layerZones = layers.slice(1).map((target, index) => ({
  target,
  from: layers.slice(0, index + 1),
  message: 'A layer imports only from those below it: see scripts/layers.mjs.',
}));

// `app` is left out, because it makes the driver.
const aboveDriver = layers.slice(1, LAYERS.indexOf('agents/pane'));

function restrictImports(files, options) {
  return { files, rules: { '@typescript-eslint/no-restricted-imports': ['error', options] } };
}

export default defineConfig(
  { ignores: ['**/node_modules', 'dist', '.cache', '.vscode-test'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['{test,bench,scripts}/**/*.ts'],
    extends: [tseslint.configs.recommended],
    rules: { '@typescript-eslint/no-explicit-any': 'off' },
  },
  {
    files: source,
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts', '.tsx'],
      'import-x/parsers': { '@typescript-eslint/parser': ['.ts', '.tsx'] },
      'import-x/resolver-next': [createNodeResolver({ extensions: ['.ts', '.tsx', '.js', '.json'] })],
    },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      'import-x/no-cycle': ['error', { ignoreExternal: true }],
      'import-x/no-restricted-paths': [
        'error',
        {
          basePath: import.meta.dirname,
          zones: [
            { target: './protocol', from: ['./cli', './controller', './extension'] },
            { target: './cli', from: ['./controller', './extension'] },
            { target: './extension', from: ['./cli', './controller'] },
            { target: './controller', from: ['./cli', './extension'] },
            ...layerZones,
            {
              target: aboveDriver,
              from: ['./controller/tmux', './controller/agents/pane'],
              message: 'Keys and screens stay behind the Driver interface.',
            },
          ],
        },
      ],
    },
  },
  restrictImports(['protocol/**/*.ts'], { paths: [editorOnly], patterns: [database] }),
  restrictImports(['controller/**/*.ts'], { paths: [editorOnly] }),
  restrictImports(['cli/**/*.ts'], { paths: [editorOnly], patterns: [database, schemas] }),
  // A bundle of its own, whose tools are made from the schemas.
  restrictImports(['cli/mcp/*.ts'], { paths: [editorOnly], patterns: [database] }),
  restrictImports(['extension/**/*.ts'], { patterns: [database, schemas] }),
  restrictImports(['extension/webviews/**/*.{ts,tsx}'], {
    patterns: [
      schemas,
      { regex: '^(vscode$|node:)', message: 'A webview runs in a browser: ask through its contract.' },
    ],
  }),
  {
    files: ['extension/webviews/**/*.{ts,tsx}'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector:
            ':matches(Identifier, JSXIdentifier)[name=/^(dangerouslySetInnerHTML|(inner|outer|insertAdjacent)HTML)$/]',
          message: 'What agents write is never parsed as HTML.',
        },
      ],
    },
  },
  {
    files: ['controller/**/*.ts'],
    ignores: ['controller/providers/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector:
            ':matches(BinaryExpression[operator=/^[!=]==$/], SwitchCase) > Literal[value=/^(claude|codex|shell)$/]',
          message: 'What differs between providers belongs behind the Provider interface.',
        },
        {
          selector:
            ':matches(Literal[raw=/\\.(claude|codex)\\b/], TemplateElement[value.raw=/\\.(claude|codex)\\b/])',
          message: "Only providers/ names a provider's files: see `Provider.files`.",
        },
      ],
    },
  },
);

/** `z.locales` brings zod's messages in fifty languages, which every start would parse. English is imported apart. */
export const englishZod = {
  name: 'english-zod',
  setup(build) {
    build.onLoad({ filter: /\/zod\/v4\/locales\/index\.c?js$/ }, () => ({ contents: '' }));
  },
};

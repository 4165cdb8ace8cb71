import tailwindcss from '@tailwindcss/vite';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';
import { notices } from './build/notices.ts';

const pageNotices = notices('renderer', ['tailwindcss']);

export default defineConfig({
  main: {
    plugins: notices('.').write(),
    // Or the terminal dashboard would run React's development build.
    define: { 'process.env.NODE_ENV': '"production"' },
    build: {
      // Bundled libraries load several times faster than a tree of modules, and every command pays that cost.
      externalizeDeps: false,
      rolldownOptions: {
        // All but the first are optional to the libraries that ask for them.
        external: ['better-sqlite3', 'fsevents', 'chokidar', 'bufferutil', 'utf-8-validate', 'react-devtools-core'],
        input: {
          index: 'main/index.ts',
          cli: 'main/cli/index.ts',
          keeper: 'main/keeper/index.ts',
          guard: 'main/keeper/guard/index.ts',
          courier: 'main/sandbox/courier.ts',
          pod: 'main/pod/index.ts',
          lemonade: 'main/runners/lemonade/program.ts',
          prices: 'main/runners/price-program.ts',
          replay: 'main/runners/replay/player.ts',
        },
        output: {
          format: 'es',
          // Chunks stay beside the entries: main/config/installation.ts finds the package two folders up.
          chunkFileNames: 'chunk-[name]-[hash].js',
          // V8 keeps a module's source, at two bytes a character if even one needs that.
          minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
          comments: false,
        },
      },
    },
  },
  preload: {
    build: {
      // A sandboxed preload must be one CommonJS file.
      rolldownOptions: {
        input: { index: 'preload/index.ts' },
        output: { format: 'cjs', entryFileNames: '[name].cjs' },
      },
    },
  },
  renderer: {
    root: 'renderer',
    plugins: [react(), tailwindcss(), pageNotices.write()],
    worker: { plugins: () => [pageNotices.collect()] },
    build: {
      minify: true,
      chunkSizeWarningLimit: 2000,
      // A library under React Flow carries a directive for the React Compiler, which is not in use.
      rolldownOptions: { input: 'renderer/index.html', checks: { moduleLevelDirective: false } },
    },
  },
});

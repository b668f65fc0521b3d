// Joins the parts of the page. The build puts all the scripts into one scope, and this one last.
'use strict';

function main() {
  const report = readReport();
  showSummary(report);
  const codeView = new CodeView(report);
  const flameGraph = new FlameGraph(report, codeView);
  const timeline = new TimelineView(report, index => threads.choose(index));
  const threads = new ThreadList(report, index => {
    const thread = report.threads[index];
    flameGraph.show(thread || report.all, thread ? threadLabel(thread) : 'All threads');
    timeline.highlight(index);
  });
  threads.choose(ALL_THREADS);
  new FunctionTable(report, codeView);

  document.addEventListener('keydown', event => {
    const isTyping = event.target instanceof HTMLInputElement && event.target.type === 'search';
    if (!isTyping)
      dispatchKey(event, {'/': () => byId('search').focus()});
  });
}

main();

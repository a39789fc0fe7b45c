description: Pro against Con in three phases; then each seat drops its side and votes its own view.
sides: true
defaults:
  participation: parallel
  phases:
    - name: opening
      participants: all
      prompt_suffix: Open the debate with the strongest honest case for your side.
    - name: rebuttal
      participants: all
      prompt_suffix: Rebut. Name one claim that the other side made and show why it is wrong or matters little.
    - name: closing
      participants: all
      prompt_suffix: Close. Admit the other side's best point, then say what should decide the matter.
  consensus: {policy: weighted_majority, threshold: 0.6, max_attempts: 1}
validation: {requires_sequential_phases: true, min_participants: 2}

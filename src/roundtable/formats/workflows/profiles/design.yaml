default_strategy: debate
strategy_constraints:
  allowed: [debate, standard, consensus-driven, six-hats]
participants:
  default: [software-architect, security-champion, technical-lead, devops-engineer]
agenda:
  - name: high-level-architecture
    title: High-level architecture
    critical: true
    question: Which architectural style should the software have, and where does it run?
    artifacts: [ARCH]
  - name: components
    critical: true
    after: [high-level-architecture]
    question: Which software components does the system need, and what is the one job of each?
    artifacts: [COMP]
  - name: data-flow
    after: [components]
    question: Which data moves from which component to which, and how?
    artifacts: [INT]
  - name: technology-choices
    after: [high-level-architecture]
    question: Which language, framework or data store should it be built on?
    artifacts: [ARCH]
  - name: integration
    after: [components]
    question: Which outside systems must it talk to, and through which component?
    artifacts: [INT]
    outside: true
artifact_types:
  - {prefix: ARCH, session_key: decisions, is_primary: true}
  - {prefix: COMP, session_key: components, is_primary: true}
  - {prefix: INT, session_key: interfaces, is_primary: true}
  - {prefix: OQ, session_key: open_questions, is_primary: false}
  - {prefix: CONF, session_key: conflicts, is_primary: false}

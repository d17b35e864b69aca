site_name: Tumble
site_description: A 3D and 2D game physics engine for Python
use_directory_urls: false # So that the built pages also open from the disk.

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, toc.follow]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey }

extra_css: [style.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

hooks: [tools/manual.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            allow_inspection: false # Native members come from _core.pyi, which has their types.
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Start:
      - index.md
      - installing.md
      - first-game.md
      - troubleshooting.md
      - Coming from:
          - Unity: from-unity.md
          - pymunk: from-pymunk.md
          - PyBullet: from-pybullet.md
  - Guide:
      - Physics:
          - bodies.md
          - colliders.md
          - events.md
          - queries.md
          - continuous-collision.md
          - joints.md
          - 2d.md
          - terrain.md
          - zones.md
      - Games:
          - scenes.md
          - scripts.md
          - window.md
          - pictures.md
          - rendering.md
          - browser.md
          - characters.md
          - ragdolls.md
          - articulations.md
          - vehicles.md
          - soft-bodies.md
          - first-person.md
          - pinball.md
      - Other renderers:
          - pygame.md
          - arcade.md
          - sprites.md
          - panda3d.md
          - ursina.md
          - nodes.md
      - Experiments:
          - kinematics.md
          - state.md
          - batches.md
          - sweeps.md
          - learning.md
      - Files:
          - editors.md
          - gltf.md
          - unity.md
          - robots.md
          - maps.md
          - saving.md
      - Tools:
          - command-line.md
          - doctor.md
          - debugger.md
          - recording.md
          - profiler.md
  - Reference:
      - reference/worlds.md
      - reference/bodies.md
      - reference/shapes.md
      - reference/maths.md
      - reference/joints.md
      - reference/2d.md
      - reference/scenes.md
      - reference/kits.md
      - reference/batches.md
      - reference/kinematics.md
      - reference/sprites.md
      - reference/nodes.md
      - reference/rendering.md
      - reference/tools.md
  - About:
      - limits.md
      - accuracy.md
      - performance.md
      - architecture.md
      - contributing.md

"""A platform game in pygame, in pixels with y down. Tumble does only the physics.

Left and right run, space jumps, and down drops through a plank. R starts again, and tab shows the
colliders.
"""

import pygame

import tumble
from tumble.adapters.pygame import Adapter

TILE = 40  # Pixels.
WINDOW = 24 * TILE, 13 * TILE
RUN, JUMP = 280, 680  # Pixels a second.
LEVEL = """\
#......................................#
#......................................#
#..................o...................#
#................====..................#
#..........o...........................#
#........=====.........................#
#...o..............o................o..#
#..====...........#####............===.#
#...........o.....#####................#
#.........=====...#####==..............#
#.................#####.......^........#
#..@.....c......#########.*............#
########################################""".splitlines()


def cells(letter):
    """The centre of each tile that has this letter."""
    return [
        (TILE * (x + 0.5), TILE * (y + 0.5))
        for y, row in enumerate(LEVEL)
        for x, cell in enumerate(row)
        if cell == letter
    ]


def block(color, size, radius=0):
    image = pygame.Surface(size, pygame.SRCALPHA)
    pygame.draw.rect(image, color, image.get_rect(), border_radius=radius)
    return image


def figure(color, size, corners):
    image = pygame.Surface(size, pygame.SRCALPHA)
    pygame.draw.polygon(image, color, corners)
    return image


ROCK, GRASS = block("#546074", (TILE, TILE)), block("#546074", (TILE, TILE))
GRASS.fill("#76b041", (0, 0, TILE, 8))
PLANK, COIN = block("#d09a5b", (TILE, 10), 3), block("#f6c945", (20, 20), 10)
CRATE, HERO = block("#b9834f", (36, 36)), block("#e4572e", (26, 38), 13)
pygame.draw.rect(CRATE, "#8a5d33", CRATE.get_rect(), 4)
HERO.fill("white", (17, 9, 5, 7))  # Its eye.
HERO_LEFT = pygame.transform.flip(HERO, True, False)
HILL = figure("#76b041", (280, 120), [(0, 119), (70, 95), (170, 30), (220, 30), (279, 119)])
JACK = block("#8f63c9", (40, 40))
for corner in (0, 0), (26, 0), (0, 26), (26, 26):
    JACK.fill((0, 0, 0, 0), (corner, (14, 14)))


class Thing(pygame.sprite.Sprite):
    def __init__(self, image, place, *groups):
        super().__init__(*groups)
        self.image, self.rect = image, image.get_rect(center=place)


class Game:
    def __init__(self):
        self.world = world = tumble.World2D(gravity=(0, 1600), units_per_metre=TILE)
        self.physics = physics = Adapter(world)

        solid = [[cell == "#" for cell in row] for row in LEVEL]
        ground = world.add_collider(tumble.Tilemap(solid, TILE))
        tiles = set(cells("#"))
        for x, y in tiles:
            image = ROCK if y < TILE or (x, y - TILE) in tiles else GRASS
            physics.follow(Thing(image, (x, y)), ground, offset=(x, y))
        for x, y in cells("="):
            plank = tumble.Rectangle((TILE, 10))
            physics.colliders_from_sprite(Thing(PLANK, (x, y - 15)), plank, one_way=True)
        self.coins = pygame.sprite.Group()
        for place in cells("o"):
            coin = Thing(COIN, place, self.coins)
            physics.colliders_from_sprite(coin, tumble.Circle(10), is_trigger=True)

        # These are given no shape, so they collide as their images' outlines.
        physics.colliders_from_sprite(Thing(HILL, cells("^")[0]))
        self.crate = physics.rigidbody_from_sprite(Thing(CRATE, cells("c")[0]))
        self.jack = physics.rigidbody_from_sprite(Thing(JACK, cells("*")[0]))

        self.hero_sprite = Thing(HERO, cells("@")[0])
        self.hero = physics.rigidbody_from_sprite(
            self.hero_sprite,
            tumble.Capsule2D(13, 38),
            mass=3,
            # With friction it would cling to walls.
            material=tumble.PhysicsMaterial(friction=0, friction_combine=tumble.Combine.MINIMUM),
            constraints=tumble.Constraints.FREEZE_ROTATION,
        )
        # Killing a sprite removes the colliders that were made from it.
        self.hero.on_trigger_enter(lambda coin: physics.sprite_of(coin).kill())
        self.start = world.snapshot()
        self.held, self.shows_colliders = set(), False

    def is_on_ground(self):
        """Down is +y."""
        feet = tumble.Circle(11)
        hit = self.world.shape_cast(feet, self.hero.position, (0, 1), 12, ignore=self.hero)
        return hit is not None and hit.distance > 5 and hit.normal.y < -0.5

    def press(self, key):
        self.held.add(key)
        if key == pygame.K_SPACE and self.is_on_ground():
            self.hero.velocity = (self.hero.velocity.x, -JUMP)
        elif key == pygame.K_DOWN:
            self.hero.drop_through()
        elif key == pygame.K_r:
            self.world.restore(self.start)  # The coins' sprites come back with their colliders.
        elif key == pygame.K_TAB:
            self.shows_colliders = not self.shows_colliders

    def advance(self, elapsed):
        way = (pygame.K_RIGHT in self.held) - (pygame.K_LEFT in self.held)
        self.hero.velocity = (RUN * way, self.hero.velocity.y)
        if way:
            self.hero_sprite.image = HERO if way > 0 else HERO_LEFT
        self.world.advance(elapsed)
        half = WINDOW[0] / 2
        x = min(max(self.hero.render_position.x, half), TILE * len(LEVEL[0]) - half)
        self.physics.center_on((x, WINDOW[1] / 2))
        self.physics.update()

    def draw(self, screen, font):
        screen.fill("#1c2436")
        self.physics.sprites.draw(screen)
        if self.shows_colliders:
            self.physics.draw(screen, fill=False, contacts=True)
        score = f"Coins left: {len(self.coins)}" if self.coins else "You win!"
        screen.blit(font.render(score, True, "white"), (TILE + 16, 16))


def main(game):
    pygame.init()
    screen = pygame.display.set_mode(WINDOW)
    pygame.display.set_caption("Arrows run and drop, space jumps, R restarts, tab shows colliders")
    clock, font = pygame.time.Clock(), pygame.font.Font(None, 36)
    while pygame.K_ESCAPE not in game.held:
        for event in pygame.event.get():
            if event.type == pygame.KEYDOWN:
                game.press(event.key)
            elif event.type == pygame.KEYUP and event.key != pygame.K_ESCAPE:
                game.held.discard(event.key)
            elif event.type == pygame.QUIT:
                game.held.add(pygame.K_ESCAPE)
        game.advance(min(clock.tick(60) / 1000, 0.1))
        game.draw(screen, font)
        pygame.display.flip()
    pygame.quit()


if __name__ == "__main__":
    main(Game())
